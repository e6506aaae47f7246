"""The budget switches regions off, and samples give their time. The program spends known amounts
of CPU time, by its own clock."""
import json
import os
import re
from contextlib import ExitStack
from pathlib import Path

import pytest

from plugin.corpus import plugin_arguments
from probes.test_probes import paths
from support.compilers import default_compiler
from support.sampling import CUT, folded
from support.service import Attached, Service
from support.workspace import by_name, calls_by_name

SOURCE = Path(__file__).parent / "programs/phases.c"
MS = 1e6


@pytest.fixture(scope="module")
def probed(module_work):
    return module_work.compile(SOURCE, *plugin_arguments("probes"), output="probed",
                               compiler=default_compiler("gcc"))


@pytest.fixture(scope="module")
def marked(module_work):
    helpers = "exclude=work,on_threads,*_ms,*_ns,stopwatch_*,moment_after"
    return module_work.compile(SOURCE, *plugin_arguments("functions=*", helpers),
                               output="marked", compiler=default_compiler("gcc"))


def measure(work, *command):
    work.run(work.perfregion, "run", *command)
    return work.report()


def switched_off(report):
    return {region["name"] for region in report["regions"] if region["switched_off"]}


def cpu_ns(row):
    return row["net_counters"]["task-clock"]


def expect_one_true_tree(report, sampled):
    """Of the 600 ms, a fifth is in the long calls. The sleep of 300 ms is in no sample."""
    tree, regions = paths(report), by_name(report["regions"])
    assert switched_off(report) == {"small", "tiny"}
    assert all(regions[name]["estimated"] and regions[name]["p50_ns"] is None
               for name in ("small", "tiny"))
    inside = "main/mixed/hot_loop/small"
    long_calls = tree[f"{inside}/rare_and_long"]
    assert long_calls["calls"] == regions["rare_and_long"]["calls"] >= 20
    assert not long_calls["estimated"]
    long_ns = cpu_ns(long_calls)
    assert cpu_ns(tree[inside]) / MS == sampled(600, rel=0.15)
    assert cpu_ns(tree[f"{inside}/tiny"]) / MS == sampled(600 - long_ns / MS, rel=0.2)
    assert tree["main/mixed"]["net_self_ns"] >= 300 * MS
    assert sum(node["net_self_ns"] or 0 for node in tree.values()) == \
        pytest.approx(tree["main"]["net_ns"], rel=0.02)


def test_probes_have_a_budget_by_default(each_user, probed, sampled):
    expect_one_true_tree(measure(each_user, "--probe", "*", probed, "mixed"), sampled)
    table = each_user.run(each_user.perfregion, "report", "--flat").stdout
    assert re.search(r"^tiny +>[\d,]+ +~\d+ ms", table, re.M)


def test_a_sample_that_lacks_its_callers_makes_up_no_path(work, probed):
    tree = paths(measure(work, "--probe", "*", probed, "deep"))
    assert folded(work).through(CUT) > 10
    long_calls, = (path for path in tree if path.endswith("rare_and_long"))
    assert long_calls == "main/deep/hot_loop/small/rare_and_long"
    assert tree[long_calls]["estimated"] and not tree["main/deep/hot_loop"]["estimated"]


def measure_probes(work, patterns, *command, has_launcher=True):
    if has_launcher:
        return measure(work, "--probe", patterns, *command)
    work.run(*command, env={"PERFREGION_OUTPUT": "perfregion.data", "PERFREGION_PROBE": patterns})
    return work.report()


def measure_beside_hogs(work, count, patterns, *command, **options):
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    with ExitStack() as hogs:
        for _ in range(count):
            hog = hogs.enter_context(work.start(*one_cpu, "sh", "-c", "while :; do :; done"))
            hogs.callback(hog.kill)
        return measure_probes(work, patterns, *one_cpu, *command, **options)


def test_time_without_a_cpu_pays_for_no_calls(work, probed):
    tiny, = measure_beside_hogs(work, 6, "tiny", probed, "hot")["regions"]
    assert tiny["switched_off"] and tiny["calls"] < 200_000


@pytest.mark.parametrize("has_launcher", [True, False])
def test_time_without_a_cpu_is_shared_out_and_sleep_is_not(each_user, probed, has_launcher):
    tree = paths(measure_beside_hogs(each_user, 1, "*", probed, "mixed", has_launcher=has_launcher))
    loop = tree["main/mixed/hot_loop"]
    assert loop["net_ns"] > 1.7 * cpu_ns(loop)
    assert loop["net_self_ns"] < 0.15 * loop["net_ns"]
    assert tree["main/mixed"]["net_self_ns"] >= 300 * MS


def test_so_is_that_of_threads_that_end_with_no_launcher(work, probed):
    tree = paths(measure_beside_hogs(work, 0, "*", probed, "few_threads", has_launcher=False))
    loop = tree["on_thread/hot_loop"]
    assert loop["net_ns"] > 1.7 * cpu_ns(loop)
    assert loop["net_self_ns"] < 0.15 * loop["net_ns"]


def test_marked_functions_have_one_on_request_and_with_a_trace(work, marked, sampled):
    expect_one_true_tree(measure(work, "--budget", 5, "--trace", marked, "mixed"), sampled)
    assert work.count_trace_events() == sum(calls_by_name(work.report()).values())
    assert not switched_off(measure(work, marked, "slow_later"))


def test_the_probes_budget_spares_marked_functions(work):
    both = work.compile(SOURCE, *plugin_arguments("probes", "functions=small"),
                        compiler=default_compiler("gcc"))
    assert switched_off(measure(work, "--probe", "*", both, "forks")) == {"tiny"}


def test_a_short_program_and_a_budget_of_100_are_counted_in_full(work, probed):
    assert calls_by_name(measure(work, "--probe", "small", probed, "few")) == {"small": 1000}
    report = measure(work, "--probe", "*", "--budget", 100, probed, "forks")
    assert not switched_off(report) and not report["sampled"]
    assert calls_by_name(report)["tiny"] % 1000 == 0


@pytest.mark.parametrize("has_launcher", [True, False])
def test_later_calls_that_are_slow_are_timed(work, probed, has_launcher):
    tiny, = measure_probes(work, "tiny", probed, "slow_later", has_launcher=has_launcher)["regions"]
    assert tiny["switched_off"] and not tiny["abandoned"]
    assert sum(call["ns"] > 5 * MS for call in tiny["slowest"]) >= 5


def test_further_tries_are_paid_from_the_budget(work):
    """Eight calls of each function every 50 ms would be 160,000 a second. The budget has 2,000."""
    names = [f"f{number}" for number in range(1000)]
    (work / "many.c").write_text("\n".join([
        "#include <time.h>", "volatile int last;",
        *(f"__attribute__((noinline)) void {name}() {{ last = {name[1:]}; }}" for name in names),
        "int main(void) { while (clock() < CLOCKS_PER_SEC) {",
        *(f"{name}();" for name in names), "} }"]))
    program = work.compile("many.c", *plugin_arguments("functions=f*"),
                           compiler=default_compiler("gcc"))
    report = measure(work, "--budget", 0.01, program)
    assert switched_off(report) == set(names)
    assert sum(calls_by_name(report).values()) < 100_000


def test_a_region_that_is_switched_off_late_keeps_its_earlier_time(each_user, probed, sampled):
    tiny, = measure(each_user, "--probe", "tiny", probed, "fast_later")["regions"]
    assert tiny["switched_off"] and cpu_ns(tiny) / MS == sampled(700, rel=0.15)
    assert folded(each_user).through("fast_later", "tiny") == sampled(400)


def test_no_call_is_half_counted_on_many_threads(work, probed, sampled):
    report = measure(work, "--probe", "*", probed, "threads")
    regions = by_name(report["regions"])
    assert regions["hot_loop"]["calls"] == 64 and "tiny" in switched_off(report)
    assert not any(region["abandoned"] or region["open_calls"] for region in regions.values())
    assert cpu_ns(regions["small"]) / MS == sampled(64 * 15, rel=0.3)


def test_a_child_decides_anew(work, probed, sampled):
    report = measure(work, "--probe", "tiny", probed, "forks")
    parent, child = (process["regions"][0] for process in report["processes"])
    assert parent["switched_off"] and child["switched_off"]
    assert cpu_ns(child) / MS == sampled(300, rel=0.25)


@pytest.mark.parametrize("variables", [{}, {"PERFREGION_ATTACH": 1}], ids=["ptrace", "published"])
def test_a_running_program_has_samples_outside_every_region(work, probed, variables, sampled):
    with Service(work, probed, "serves", env=variables) as service:
        for _ in range(2):
            with Attached(work, service.pid, "run", "--probe", "small,tiny") as launcher:
                service.do("work 300")
                launcher.detach()
            tree = paths(work.report())
            assert tree["small"]["switched_off"]
            assert cpu_ns(tree["small/tiny"]) / MS == sampled(300, rel=0.25)
        service.finish()


def test_without_symbols_the_rows_are_unknown(work, probed):
    work.run("strip", "-o", "stripped", probed)
    tree = paths(measure(work, "--probe", "*", "./stripped", "mixed"))
    small, loop = tree["main/mixed/hot_loop/small"], tree["main/mixed/hot_loop"]
    assert small["switched_off"] and small["net_ns"] is None and small["net_self_ns"] is None
    assert loop["net_self_ns"] > 400 * MS


def test_a_comparison_does_not_take_the_counted_calls_for_all(work, probed):
    measure(work, "--probe", "*", probed, "mixed")
    document = json.loads(work.run(work.perfregion, "diff", "-f", "json", "perfregion.data",
                                   "perfregion.data").stdout)
    figures = {region["name"]: region["metrics"] for region in document["regions"]}
    assert [figures["tiny"][name]["new"] for name in ("calls", "time")] == [None, None]
    assert figures["tiny"]["total"]["new"] > 0 and figures["main"]["calls"]["new"] == 1

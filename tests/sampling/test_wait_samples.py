"""run --sample-waits. The machine may be busy, which adds only samples of the run queue. The
program checks that none of its calls is interrupted."""
from collections import Counter
from pathlib import Path

import pytest

from support.scenarios import Program
from support.workspace import by_name

SOURCE = Path(__file__).parent.parent / "counters/programs/waits.c"
PERIOD_NS = 1e9 / 997


@pytest.fixture(scope="module")
def waits(module_work):
    return Program(module_work, SOURCE)


def sample(work, program, scenario, option="--sample-waits"):
    result = work.run(work.perfregion, "run", option, "-M", "waits", program.path(), scenario)
    assert result.stdout.endswith("done\n") and "cannot sample" not in result.stderr
    lines = work.run(work.perfregion, "report", "-f", "folded").stdout.splitlines()
    return Counter({line.rsplit(" ", 1)[0]: int(line.rsplit(" ", 1)[1]) for line in lines})


def count(stacks, *frames):
    return sum(samples for stack, samples in stacks.items()
               if set(frames) <= set(stack.split(";")))


def test_a_quarter_of_work_and_three_of_sleep(each_user, waits):
    stacks = sample(each_user, waits, "mixed")
    asleep = count(stacks, "mixed", "doze", "[blocked]")
    working = count(stacks, "mixed", "compute") - count(stacks, "compute", "[runqueue]")
    assert asleep / (asleep + working) == pytest.approx(0.75, abs=0.05)
    region = by_name(each_user.report()["regions"])["mixed"]
    assert sum(stacks.values()) * PERIOD_NS == pytest.approx(region["total_ns"], rel=0.15)


def test_two_threads_on_one_cpu_show_the_run_queue(each_user, waits, stolen_ns):
    """The counter also has the time that a hypervisor took, for which no thread is switched out."""
    stacks = sample(each_user, waits, "one_cpu")
    queued = by_name(each_user.report()["regions"])["competes"]["counters"]["runqueue-time"]
    assert 0.85 * queued - stolen_ns() <= count(stacks, "[runqueue]") * PERIOD_NS <= 1.15 * queued
    assert count(stacks, "compute", "[runqueue]") > 0.7 * count(stacks, "[runqueue]")


@pytest.mark.parametrize("flags", [[], ["-O0"], ["-fno-omit-frame-pointer"]], ids=str)
def test_a_lock_a_read_and_a_poll_show_their_stacks(work, module_work, flags):
    stacks = sample(work, Program(module_work, SOURCE, *flags), "kinds")
    for function in ("take_lock", "read_pipe", "poll_some"):
        own = [stack for stack in stacks if f"wait_in_turn;{function}" in stack]
        assert 50 < count(Counter({stack: stacks[stack] for stack in own}), "[blocked]") < 200
        assert not any("[stack cut]" in stack for stack in own)


def test_each_format_says_that_it_is_of_elapsed_time(work, waits):
    sample(work, waits, "kinds")
    graph = work.run(work.perfregion, "report", "-f", "flamegraph").stdout
    assert "of elapsed time" in graph and ">blocked<" in graph
    work.run(work.perfregion, "report", "-f", "pprof", "-o", "waits.pb")
    profile = (work / "waits.pb").read_bytes()
    assert b"wall" in profile and b"[blocked]" in profile


def test_plain_sampling_leaves_waits_out(work, waits):
    assert count(sample(work, waits, "kinds", "--sample"), "[blocked]") == 0

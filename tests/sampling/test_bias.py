"""No part of a loop, of a thread's life or of a crowd of threads is favoured or left out."""
import json
import os

import pytest

from support.sampling import CUT, MODES, Stacks, build, folded, notes, sample
from support.workspace import by_name

QUARTERS = [f"quarter{number}" for number in range(4)]
EVEN = pytest.approx([0.25] * 4, abs=0.14)
WITH_PROFILER = {"link": ("-lperfregion-profile", "-lperfregion")}
USUAL_LIMITS = ("sh", "-c", 'ulimit -l 8192 && ulimit -Sn 1024 && exec "$@"', "sh")


@pytest.fixture(scope="module")
def crowd(module_work):
    return build(module_work, "crowd.c")


@pytest.mark.parametrize("mode", MODES)
def test_a_loop_in_step_with_the_rate(work, mode):
    sample(work, build(work, "in_step.c", **WITH_PROFILER), 1000, 1000, mode=mode)
    stacks = folded(work)
    assert [stacks.share(name) for name in QUARTERS] == EVEN


def test_such_a_loop_under_the_profiler(work):
    work.run(build(work, "in_step.c", **WITH_PROFILER), 997, 1500, "profile")
    stacks = Stacks.parse((work / "profile/stacks.folded").read_text())
    assert [stacks.share(name) for name in QUARTERS] == EVEN


def test_such_a_loop_under_suggest(work):
    program = build(work, "in_step.c", "-DUNMARKED", "-g0", link=())
    result = work.run(work.perfregion, "suggest", "-f", "json", program, 997, 1500)
    shares = {function["name"]: function["total_percent"] / 100
              for function in json.loads(result.stdout)["functions"]}
    assert [shares.get(name, 0) for name in QUARTERS] == EVEN


@pytest.mark.parametrize("mode", MODES)
def test_threads_shorter_than_a_period(work, crowd, mode, sampled):
    cpu_ms = int(sample(work, crowd, 1000, 4, 500, mode=mode).stdout) / 1e6
    assert folded(work).under("works").total() == sampled(cpu_ms, rel=0.25)


def test_suggest_says_what_short_threads_lose(each_user, crowd):
    def warns(*arguments):
        result = each_user.run(each_user.perfregion, "suggest", crowd, *arguments)
        return "Samples cover only" in result.stderr
    assert warns(800, 1, 400) and not warns(1, 1, 200000)


@pytest.mark.parametrize("mode", MODES)
def test_a_crowd_of_deep_stacks_within_the_usual_limits(work, crowd, mode, sampled):
    user = work.as_normal_user("daemon")  # whose allowance of locked memory no other test shares
    output = sample(user, crowd, 200, 200, 8000, mode=mode, wrapper=USUAL_LIMITS).stdout
    report, stacks = user.report(), folded(user).under("works")
    assert "unsampled-threads" not in notes(report)
    assert stacks.share(CUT) < 0.02 and stacks.share("member", "deep_work") > 0.98
    samples = by_name(report["regions"])["works"]["samples"]
    assert samples == sampled(int(output) / 1e6, rel=0.25)


def test_the_run_queue_on_a_busy_machine(each_user):
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    program = build(each_user, "queues.c")
    output = sample(each_user, "--sample-waits", program, wrapper=one_cpu).stdout
    stacks = folded(each_user)
    truth = {name: (int(least) / 1e6, int(most) / 1e6)
             for name, least, most in map(str.split, output.splitlines())}
    slack = 5 + 0.05 * sum(most for _, most in truth.values())
    for name, (least, most) in truth.items():
        assert least - slack < stacks.under(name).through("[runqueue]") < most + slack, name
    assert stacks.under("computes").through("[blocked]") <= 1


@pytest.mark.parametrize("mode, options", [("run", ()), ("run", ("--sample-waits",)),
                                           ("environment", ())], ids=str)
def test_paused_time_is_in_no_sample(each_user, mode, options, sampled):
    sample(each_user, *options, build(each_user, "pauses.c"), mode=mode)
    stacks = folded(each_user)
    waiting = stacks.through("[runqueue]")
    assert stacks.total() - waiting == sampled(150, rel=0.2)
    assert stacks.through("while_paused") == stacks.through("[blocked]") == 0

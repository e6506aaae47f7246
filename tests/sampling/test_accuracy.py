"""Samples land in the right region and function, and add up to the CPU time."""
import pytest

from support.sampling import KERNEL, MODES, build, folded, notes, sample
from support.workspace import by_name


@pytest.mark.parametrize("mode", MODES)
def test_shares_of_a_region(each_user, mode):
    sample(each_user, build(each_user, "shares.c"), mode=mode)
    stacks = folded(each_user)
    assert stacks.under("work").share("three_quarters") == pytest.approx(0.75, abs=0.05)
    assert stacks.under("work").share("one_quarter") == pytest.approx(0.25, abs=0.05)
    assert stacks.share("outside") < 0.01
    assert stacks.under("outer", "inner").share("in_inner_region") > 0.9

    regions = by_name(each_user.report()["regions"])
    for name in ("work", "outer"):
        assert regions[name]["samples"] == stacks.under(name).total() > 0


@pytest.mark.parametrize("region_ns", [20000, 2000])
def test_regions_far_shorter_than_the_period(each_user, region_ns):
    sample(each_user, build(each_user, "alternate.c"), region_ns)
    stacks = folded(each_user)
    assert stacks.through("inside") > 200
    assert stacks.share("other_work") < 0.02


def test_regions_too_short_to_be_logged_one_by_one(work):
    sample(work, build(work, "alternate.c"), 100)
    stacks = folded(work)
    assert stacks.through("inside") > 100
    assert stacks.share("other_work") < 0.02


@pytest.mark.parametrize("mode", MODES)
def test_totals_match_each_threads_cpu_time(each_user, mode, sampled):
    output = sample(each_user, build(each_user, "threads.c"), 3, 400, 3, mode=mode).stdout
    cpu_ms = {int(tid): int(ns) / 1e6 for tid, ns in map(str.split, output.splitlines()[:-1])}
    report = each_user.report()
    samples = {thread["tid"]: thread["regions"][0]["samples"] for thread in report["threads"]}
    assert len(samples) == 3
    assert samples == {tid: sampled(ms) for tid, ms in cpu_ms.items()}
    assert "sample-shortfall" not in notes(report)


def test_time_in_the_kernel_is_sampled_or_said_to_be_missing(each_user, sampled):
    sample(each_user, build(each_user, "lifetime.c"), "kernel")
    report, stacks = each_user.report(), folded(each_user)
    if "user-samples" in notes(report):
        assert stacks.through(KERNEL) == 0
        assert "kernel" in notes(report)["sample-shortfall"]
        assert "kernel" in each_user.run(each_user.perfregion, "report", "-f", "flamegraph").stderr
    else:
        assert stacks.through("read_zeros", "read") == sampled(300)
        assert stacks.through(KERNEL) > 250
        assert "sample-shortfall" not in notes(report)


def test_frequency(work, sampled):
    sample(work, build(work, "named.c", "-DSAMPLE_PERIOD_MS=4"), 600, "region", hz=250)
    assert folded(work).total() == sampled(150, unit_ns=4 * 10**6)


def test_repeated_runs_add_up(each_user, sampled):
    sample(each_user, "-r", 3, build(each_user, "named.c"), 150, "region")
    assert folded(each_user).under("region").through("main") == sampled(450)

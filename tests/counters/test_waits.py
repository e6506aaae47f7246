"""blocked-time and runqueue-time. The machine may be busy, which only adds to the second."""
from pathlib import Path

import pytest

from support.scenarios import Program
from support.workspace import by_name

MS = 1_000_000
SPLIT = ("task-clock", "blocked-time", "runqueue-time")


@pytest.fixture(scope="module")
def waits(module_work):
    return Program(module_work, Path(__file__).parent / "programs/waits.c")


@pytest.fixture
def check_slept(stolen_ns):
    """A sleep really lasts longer if a hypervisor has the CPU when it should end."""
    def check(region, ns):
        assert 0.95 * ns <= region["counters"]["blocked-time"] <= 1.05 * ns + stolen_ns()
    return check


def measure(work, program, scenario, before=()):
    result = work.run(*before, work.perfregion, "run", "-M", "waits", program.path(), scenario)
    regions = by_name(work.report()["regions"])
    for region in regions.values():
        assert sum(region["counters"][event] for event in SPLIT) == \
            pytest.approx(region["total_ns"], rel=0.002, abs=1000)
    return result, regions


@pytest.mark.parametrize("denied", [False, True], ids=["rings", "denied"])
def test_known_sleeps_are_blocked_time(each_user, waits, deny, denied, check_slept):
    result, regions = measure(each_user, waits, "sleeps", deny() if denied else ())
    check_slept(regions["sleeps"], 400 * MS)
    assert regions["computes"]["counters"]["blocked-time"] < 10 * MS
    assert "blocked-share" in result.stderr
    shares = [regions["sleeps"]["metrics"][f"{kind}-share"]
              for kind in ("cpu", "blocked", "runqueue")]
    assert shares[1] / sum(shares) > 0.5


def test_two_threads_on_one_cpu_queue(each_user, waits):
    result, regions = measure(each_user, waits, "one_cpu")
    queued = sum(int(line.split()[1]) for line in result.stdout.splitlines()[:2])
    counters = regions["competes"]["counters"]
    assert queued > 300 * MS and counters["runqueue-time"] == pytest.approx(queued, rel=0.05)


@pytest.mark.parametrize("denied", [False, True], ids=["rings", "denied"])
def test_a_thread_that_never_sleeps_is_never_blocked(each_user, waits, deny, denied):
    """A page fault can sleep. The program tells how long the stretches round any sleep took."""
    result, regions = measure(each_user, waits, "preempted_at_edges", deny() if denied else ())
    assert regions["restless"]["counters"]["runqueue-time"] > 20 * MS
    assert regions["restless"]["counters"]["blocked-time"] <= int(result.stdout.split()[0])


def test_the_program_may_close_the_descriptor(work, waits, check_slept):
    _, regions = measure(work, waits, "closes_descriptors")
    check_slept(regions["sleeps"], 200 * MS)


def test_the_scheduler_is_asked_only_after_a_switch(work, waits):
    result, _ = measure(work, waits, "edges")
    reads, switches = map(int, result.stdout.split()[:2])
    assert reads <= 2 * switches + 2

"""A profile can be read while it is written, and outlasts a process that has no launcher."""
import re
import signal
from contextlib import contextmanager

import pytest

from support.gate import eventually
from support.sampling import notes
from support.service import Attached, Service
from support.workspace import by_name, calls_by_name

ALONE = {"PERFREGION_OUTPUT": "perfregion.data", "PERFREGION_EVENTS": "page-faults"}
ALARMS = {"damaged", "incomplete", "still-running", "abandoned", "lost-trace-events"}


@contextmanager
def collecting(work, program, way):
    """A service whose first request has been measured."""
    if way == "attached":
        with Service(work, program.path()) as service, Attached(work, service.pid, "run") as run:
            service.do("work 1")
            yield service
            run.detach()
    else:
        launcher = [work.perfregion, "run"] * (way == "launched")
        with Service(work, *launcher, program.path(), env=ALONE) as service:
            yield service
            service.process.communicate(timeout=60)


@pytest.mark.parametrize("way", ["launched", "attached", "alone"])
def test_a_running_program_is_reported(work, program, way):
    with collecting(work, program, way) as service:
        service.do("threads 2", "work 7", "begin 1", "work 1")
        expected = {"request": 11, "parse": 22, "held": 1}
        eventually(lambda: calls_by_name(work.report()) == expected)
        report = work.report()
        assert "still running" in notes(report)["live"] and not notes(report).keys() & ALARMS
        assert bool(re.search(r"are [\d.]+ [num]?s old", notes(report)["live"])) == (way != "alone")
        regions = by_name(report["regions"])
        assert regions["held"]["total_ns"] > 0 and regions["request"]["total_ns"] > 0
        service.do("end 1")
    assert calls_by_name(work.report()) == expected and "live" not in notes(work.report())
    assert not list(work.path.glob("perfregion.data/*.perfregion.[!h]*"))


def test_a_run_that_has_met_no_region_says_only_that(work):
    with work.start(work.perfregion, "run", "sh", "-c", "echo; read line", stdin=-1) as run:
        run.stdout.readline()
        assert notes(work.report()).keys() == {"live", "empty"}
        assert "yet" in notes(work.report())["empty"]


@pytest.mark.parametrize("way", ["launched", "alone"])
def test_counts_never_go_down_between_two_reads(work, program, way):
    with collecting(work, program, way) as service:
        service.do("busy 2")
        seen = [0]

        def has_grown_twice():
            service.send("threads 20")
            report = work.report()
            service.process.stdout.readline()
            assert not notes(report).keys() & (ALARMS - {"abandoned"})
            seen.append(calls_by_name(report).get("request", 0))
            return len(seen) > 30 and "loop" in calls_by_name(report)

        eventually(has_grown_twice)
        service.do("calm")
    seen.append(calls_by_name(work.report())["request"])
    assert seen == sorted(seen)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV])
def test_with_no_launcher_statistics_outlast_the_process(each_user, program, ending):
    with Service(each_user, "prlimit", "--core=0", program.path(), env=ALONE) as service:
        service.do("threads 40", "work 59", "burn 30", "busy 12", "begin 1")
        eventually(lambda: len(each_user.report()["threads"]) == 53)
        service.do("calm")
        before = calls_by_name(each_user.report())
        service.send(f"die {ending}")
        assert service.process.wait(60) == -ending
    report = each_user.report()
    regions = by_name(report["regions"])
    assert calls_by_name(report) == before and before["request"] == 100 + 3 * before["loop"]
    assert 25e6 < regions["burn"]["total_ns"] < 60e9 and regions["held"]["abandoned"] == 1
    assert regions["request"]["counters"]["page-faults"] >= before["request"]
    assert "incomplete" in notes(report) and not notes(report).keys() & {"live", "damaged"}
    each_user.run(each_user.perfregion, "run", program.path())
    assert calls_by_name(each_user.report("perfregion.data.old")) == before


def test_the_program_is_unharmed_when_its_open_file_cannot_grow(work, program):
    with Service(work, program.path(), env=ALONE) as service:
        open_file, = work.path.glob("perfregion.data/*.open")
        open_file.unlink()
        service.do("busy 12", "work 1000", "calm")
        service.finish()
    calls = calls_by_name(work.report())
    assert calls["request"] == 1001 + 3 * calls["loop"]


def test_a_growing_profile_says_when_its_samples_come(work, program):
    with Service(work, program.path()) as service, \
            Attached(work, service.pid, "run", "--sample") as run:
        service.do("work 5")
        eventually(lambda: calls_by_name(work.report()).get("request") == 5)
        assert "when the run ends" in notes(work.report())["unsampled-threads"]
        run.detach()
    assert "unsampled-threads" not in notes(work.report())


def test_the_last_snapshot_outlasts_a_killed_launcher(work, program):
    with Service(work, program.path()) as service, Attached(work, service.pid, "run") as run:
        service.do("work 5")
        eventually(lambda: calls_by_name(work.report()).get("request") == 5)
        run.process.kill()
    assert calls_by_name(work.report())["request"] == 5
    assert "incomplete" in notes(work.report()) and "live" not in notes(work.report())

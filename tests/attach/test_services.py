"""-p covers the processes that it names and their descendants, now and later."""
import glob
import os
import signal
import socket
import time
from pathlib import Path

import pytest

from support.compilers import SOURCE
from support.gate import children_of, counting, counts_in, eventually
from support.needs import need, need_root
from support.sampling import folded, notes
from support.scenarios import Program
from support.service import Attached, Service
from support.workspace import calls_by_name

RUN = ("run", "-e", "none")
VISITS = Path("/dev/shm/perfregion-visits")


def sockets(pattern):
    """The last launcher to leave removes the directory, which Path.glob cannot bear."""
    return glob.glob(str(VISITS / pattern))


@pytest.fixture(scope="module")
def prefork(module_work):
    return Program(module_work, SOURCE / "tests/attach/programs/prefork.c")


@pytest.fixture(scope="module")
def static_prefork(module_work, prefork):
    return Program(module_work, prefork.source, "-static")


def calls_of_each(report):
    return sorted(calls_by_name(process)["request"] for process in report["processes"])


def is_idle(pid):
    return "memfd:perfregion (" not in Path(f"/proc/{pid}/maps").read_text()


@pytest.mark.parametrize("variables", [{}, {"PERFREGION_ATTACH": 1}])
def test_one_profile_has_every_worker_through_a_reload(each_user, prefork, variables):
    with Service(each_user, prefork.path(), env=variables) as master:
        master.do("fork 3", "work 100")
        began = time.monotonic()
        with Attached(each_user, master.pid, *RUN) as launcher:
            master.do("work 5", "stop 0", "fork 2", "work 7", "stop 0", "fork 1", "work 9")
            launcher.detach()
        window = time.monotonic() - began
        assert "and 3 more" in launcher.stderr
        report = each_user.report()
        assert calls_of_each(report) == [5, 5, 5, 7, 7, 9]
        assert report["runs"][0]["wall_ns"] < window * 1e9 and len(report["runs"]) == 1
        assert sorted(process["end"] for process in report["processes"]) == \
            ["detached"] + ["exited"] * 5
        assert not notes(report).keys() & {"attached-late", "not-attached"}
        master.do("fork 1", "work 2")
        assert all(map(is_idle, children_of(master.pid)))
        master.finish()


def test_workers_that_change_their_user(work, prefork):
    need_root("to change the user")
    with Service(work, prefork.path()) as master:
        master.do("nobody 1")
        with Attached(work, master.pid, *RUN) as launcher:
            master.do("work 5", "nobody 2", "work 3")
            launcher.detach()
        assert calls_of_each(work.report()) == [3, 3, 8]
        master.finish()


@pytest.mark.parametrize("variables", [{}, {"PERFREGION_ATTACH": 1}])
def test_a_new_binary_is_measured_from_its_first_region(each_user, prefork, variables):
    with Service(each_user, prefork.path(), env=variables) as master, \
            Attached(each_user, master.pid, *RUN) as launcher:
        master.do("exec 1", "work 7", "exec 2", "work 5")
        launcher.detach()
        assert calls_of_each(each_user.report()) == [5, 5, 12]
        assert "attached-late" not in notes(each_user.report())
        assert not sockets(f"{master.pid}.*")
        master.finish()


def test_a_program_that_lasts_a_millisecond_is_measured(each_user, prefork):
    """A shell stands between it and the service."""
    short = f"printf 'fork 1\\nwork 3\\n' | env -i sh -c '{prefork.path()}; true' >/dev/null"
    with Service(each_user, "sh", "-c", f"{prefork.path()}; {short}; {short}") as master, \
            Attached(each_user, master.process.pid, *RUN) as launcher:
        master.finish()
        launcher.wait()
    assert calls_of_each(each_user.report()) == [3, 3]


def expect_worker_found_late(work, master, launcher):
    worker, = children_of(master.pid)
    eventually(lambda: master.do("work 1") or not is_idle(worker))
    master.do("work 1000")
    launcher.detach()
    assert calls_of_each(work.report())[0] in (1001, 1002)
    assert "attached-late" in notes(work.report())
    master.finish()


def test_a_new_binary_does_not_wait_for_a_stopped_launcher(each_user, prefork):
    with Service(each_user, prefork.path()) as master, \
            Attached(each_user, master.pid, *RUN) as launcher:
        launcher.process.send_signal(signal.SIGSTOP)
        master.do("exec 1", "work 1")
        launcher.process.send_signal(signal.SIGCONT)
        expect_worker_found_late(each_user, master, launcher)


def test_a_new_static_binary_is_found_late_and_the_report_says_so(each_user, static_prefork):
    with Service(each_user, static_prefork.path()) as master, \
            Attached(each_user, master.pid, *RUN) as launcher:
        master.do("exec 1", "work 1")
        expect_worker_found_late(each_user, master, launcher)


def test_a_killed_launcher_leaves_no_socket(each_user, prefork):
    with Service(each_user, prefork.path()) as master, \
            Attached(each_user, master.pid, *RUN) as launcher:
        assert sockets(f"{master.pid}.*")
        launcher.process.kill()
        eventually(lambda: not sockets(f"{master.pid}.*")
                   and not sockets(f"launcher-{launcher.process.pid}"))
        master.finish()


def test_a_socket_that_was_left_is_removed_and_a_live_one_is_not(work, prefork):
    left = VISITS / f"left-{os.getpid()}"
    with Service(work, prefork.path()) as first, Service(work, prefork.path()) as second, \
            Attached(work, first.pid, *RUN, "-o", "first.data"):
        with socket.socket(socket.AF_UNIX) as dead:
            dead.bind(str(left))
        with Attached(work, second.pid, *RUN):
            assert not left.exists() and sockets(f"{first.pid}.*")


@pytest.mark.parametrize("spelling", ["{},{}", "{} {}", "{}\n{}\n", "twice"])
def test_several_are_named(work, prefork, spelling):
    with Service(work, prefork.path()) as first, Service(work, prefork.path()) as second:
        words, pids = ((*RUN, "-p", first.pid), second.pid) if spelling == "twice" else \
            (RUN, spelling.format(first.pid, second.pid))
        with Attached(work, pids, *words) as launcher:
            first.do("fork 1", "work 2")
            second.do("fork 1", "work 3")
            launcher.detach()
    assert calls_of_each(work.report()) == [2, 3]


def test_a_parent_needs_no_runtime(work, prefork):
    with Service(work, "sh", "-c", f"{prefork.path()}; true") as master, \
            Attached(work, master.process.pid, *RUN) as launcher:
        master.do("fork 2", "work 4")
        master.finish()
        launcher.wait()
    assert calls_of_each(work.report()) == [4, 4]


def test_those_that_cannot_be_attached_to_are_named(work, prefork):
    with Service(work, prefork.path()) as master:
        master.do("fork 1", "filtered 1")
        with Attached(work, f"{master.pid},99999999", *RUN) as launcher:
            master.do("filtered 1", "work 6")
            launcher.detach()
        assert "process 99999999: there is no such" in launcher.stderr
        assert f"process {children_of(master.pid)[1]}: it has a seccomp" in launcher.stderr
        assert calls_of_each(work.report()) == [6]
        assert "not-attached" in notes(work.report())
        master.finish()


def test_a_killed_launcher_leaves_later_workers_idle(work, prefork):
    with Service(work, prefork.path()) as master, Attached(work, master.pid, *RUN) as launcher:
        master.do("fork 2", "work 1")
        launcher.process.kill()
        eventually(lambda: master.do("work 1") or all(map(is_idle, children_of(master.pid))))
        master.finish()


@pytest.mark.parametrize("kind", ["fork", "nobody"])
def test_stat_switches_for_every_worker(work, prefork, kind):
    need("perf", "linux-perf")
    if kind == "nobody":
        need_root("to change the user")
    with Service(work, prefork.path()) as master:
        master.do("fork 2")
        with Attached(work, master.pid, "stat", "-e", "task-clock") as launcher:
            master.do("work 20", f"{kind} 1", "work 10")
            launcher.detach()
        assert "70 outermost regions ran" in launcher.stderr
        assert "too short for perf" in launcher.stderr
        master.finish()


def test_stat_counts_in_forks_and_has_no_word_of_long_regions(work, program):
    need("perf", "linux-perf")
    with Service(work, program.path()) as service, \
            Attached(work, service.pid, "stat", *counting(program)) as launcher:
        service.do("fork 3", "work 4")
        launcher.detach()
    assert counts_in((work / "counts.csv").read_text()) == [14, 0]
    assert "too short" not in launcher.stderr


def test_a_binary_that_was_replaced_keeps_its_names(each_user, program):
    binary = each_user / "served"
    each_user.run("cp", program.path(), binary)
    with Service(each_user, binary) as service:
        each_user.run("cp", "/bin/true", "upgrade")
        os.rename(each_user / "upgrade", binary)
        with Attached(each_user, service.pid, "run", "--sample") as launcher:
            service.do("burn 200")
            launcher.detach()
    assert folded(each_user).through("main", "burn")
    assert "changed" not in each_user.run(each_user.perfregion, "report", "-f", "folded").stderr

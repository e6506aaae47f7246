"""`run` returns when the program does, and the calls of what goes on still reach the directory."""
import glob
import os
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from support.gate import descriptors_of, eventually
from support.sampling import notes
from support.workspace import calls_by_name


def run(work, *words, **options):
    (work / "tmp").mkdir(exist_ok=True)
    (work / "tmp").chmod(0o777)
    return work.run(work.perfregion, "run", *words, env={"TMPDIR": work / "tmp"}, **options)


def await_clean_up(work):
    eventually(lambda: not list((work / "tmp").iterdir()))


def keeper_of(work):
    for name in map(Path, glob.glob("/proc/[0-9]*/comm")):
        with suppress(OSError):
            if name.read_text() == "region-keeper\n" and \
                    str(work / "perfregion.data") in descriptors_of(name.parent.name).values():
                return int(name.parent.name)
    return None


@pytest.mark.parametrize("before, calls", [([], 0), (["work=5"], 5), (["close", "work=5"], 5)])
def test_later_calls_arrive(each_user, server, meet, before, calls):
    daemon = meet(each_user)
    stderr = run(each_user, server, "work=1", "daemon", *before, "meet", "work=100").stderr
    assert f"process {daemon.arrive()} (server" in stderr
    daemon.finish()
    await_clean_up(each_user)
    report = each_user.report()
    assert calls_by_name(report) == {"request": 101 + calls}
    assert not notes(report).keys() & {"live", "incomplete", "damaged"}


def test_a_daemon_can_be_watched_and_keeps_its_calls_when_killed(work, server, meet):
    daemon = meet(work)
    run(work, "--trace", server, "daemon", "work=1", "meet", "work=50000", "meet", "die=9")
    daemon.arrive()
    daemon.go_on()
    daemon.arrive()
    eventually(lambda: calls_by_name(work.report()) == {"request": 50001})
    daemon.finish()
    await_clean_up(work)
    assert work.count_trace_events() == 50001


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_daemon_outlasts_its_keeper(work, server, meet, ending):
    daemon = meet(work)
    run(work, server, "daemon", "work=1", "meet", "work=100")
    daemon.arrive()
    eventually(lambda: keeper_of(work))
    os.kill(keeper_of(work), ending)
    await_clean_up(work)
    daemon.finish()
    assert calls_by_name(work.report()) == {"request": 101}


def test_the_next_run_leaves_a_daemons_directory_alone(work, server, meet):
    daemon = meet(work)
    run(work, server, "daemon", "meet", "work=100")
    daemon.arrive()
    assert "another run has perfregion.data" in run(work, server, "work=7").stderr
    daemon.finish()
    await_clean_up(work)
    assert calls_by_name(work.report()) == {"request": 100}


def test_a_loss_after_run_has_returned_is_recorded(work, server, meet):
    daemon = meet(work)
    work.run("bash", "-c", 'ulimit -f 64; exec perfregion run --trace "$@"', "-", server,
             "daemon", "meet", "work=100000")
    daemon.arrive()
    daemon.finish()
    eventually(lambda: work.report()["lost"]["processes"] == 1)
    assert calls_by_name(work.report()) == {"request": 100000}

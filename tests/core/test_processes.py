"""Forks, start-up, exit and death."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from support.needs import need_root
from support.scenarios import ALL_MODES, GATE_MODES, LAUNCHER_MODES, PROFILE_MODES, Outcome
from support.workspace import by_name, calls_by_name

PROGRAMS = Path(__file__).parent / "programs"
every_mode = pytest.mark.parametrize("mode", ALL_MODES)


@pytest.fixture
def processes(program):
    return program("processes.c")


@every_mode
@pytest.mark.parametrize("scenario", [pytest.param("forks", marks=pytest.mark.sanitizable),
                                      "forks_without_handlers"])
def test_a_fork_inside_a_region_counts_no_call_twice(each_user, processes, mode, scenario):
    outcome = Outcome(each_user, mode, processes, scenario).expect(
        {"outer": 1, "before": 2, "child": 4, "after": 5}, inside=12)
    if outcome.report:
        rows = [sorted(by_name(thread["regions"])) for thread in outcome.report["threads"]]
        assert sorted(rows) == [["after", "before", "outer"], ["child"]]
        assert len({thread["pid"] for thread in outcome.report["threads"]}) == 2


@every_mode
@pytest.mark.sanitizable
def test_spawned_programs_have_their_own_data(each_user, processes, mode):
    Outcome(each_user, mode, processes, "spawns").expect({"outer": 1, "child": 6}, inside=7)


@pytest.mark.parametrize("mode", GATE_MODES + LAUNCHER_MODES)
def test_exec_keeps_what_came_before(each_user, processes, mode):
    Outcome(each_user, mode, processes, "execs").expect(
        {"before": 2, "outer": 1, "child": 3}, inside=5, abandoned={"outer": 1}, stdout="")


@pytest.mark.parametrize("mode", (*GATE_MODES, "run", "trace"))
def test_workers_that_dropped_their_privileges_are_measured(work, processes, mode):
    Outcome(work, mode, processes, "drops_privileges", env={"PERFREGION_EVENTS": "none"}).expect(
        {"worker": 4}, inside=4)


@pytest.mark.parametrize("mode", PROFILE_MODES)
def test_a_relative_output_is_under_the_starting_directory(each_user, processes, mode):
    Outcome(each_user, mode, processes, "changes_directory").expect({"elsewhere": 2}, inside=2)


@every_mode
@pytest.mark.sanitizable
def test_regions_before_and_after_main_are_included(each_user, processes, mode):
    Outcome(each_user, mode, processes, "edges_of_life").expect(
        {"constructor": 1, "destructor": 1, "atexit": 1, "detached": 4, "forever": 1}, inside=7,
        abandoned={"forever": 1}, untraced={"forever": int(mode == "in-process")})


@pytest.mark.parametrize("linking", [["-static"], []])
def test_the_static_library_serves_the_whole_life_of_a_program(each_user, linking):
    app = each_user.compile(PROGRAMS / "processes.c", "-D_GNU_SOURCE", "-Wl,--fatal-warnings",
                            *linking, link=["-l:libperfregion.a"])
    each_user.run(app, "edges_of_life", env={"PERFREGION_OUTPUT": "perfregion.data"})
    assert calls_by_name(each_user.report()) == \
        {"constructor": 1, "destructor": 1, "atexit": 1, "detached": 4, "forever": 1}


DEATHS = {"exit": 3, "_exit": 3, "abort": 128 + signal.SIGABRT, "segfault": 128 + signal.SIGSEGV,
          "kill": 128 + signal.SIGKILL}


@pytest.mark.parametrize("mode", LAUNCHER_MODES)
@pytest.mark.parametrize("death", DEATHS)
def test_every_finished_region_survives_a_death(each_user, processes, mode, death):
    open_calls = {"outer": 1, "inner": 1}
    outcome = Outcome(each_user, mode, processes, "dies", death, status=DEATHS[death]).expect(
        {"finished": 110, **open_calls}, inside=110, abandoned=open_calls, stdout="")
    regions = by_name(outcome.report["regions"])
    assert regions["outer"]["total_ns"] >= regions["inner"]["total_ns"] > 0


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupted_run_is_saved(each_user, processes, send, number):
    with each_user.start(each_user.perfregion, "run", processes.path(), "dies", "wait",
                         preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as launcher:
        assert launcher.stdout.readline() == "ready\n"
        send(launcher.pid, number)
        assert "finished" in launcher.communicate(timeout=60)[1]
    assert launcher.returncode == 128 + number
    regions = by_name(each_user.report()["regions"])
    assert (regions["finished"]["calls"], regions["inner"]["abandoned"]) == (110, 1)


def test_a_death_with_no_launcher_is_reported_as_a_gap(each_user, processes):
    Outcome(each_user, "environment", processes, "dies", "_exit", status=3)
    table = each_user.run(each_user.perfregion, "report")
    assert "incomplete" in table.stdout + table.stderr


@pytest.mark.parametrize("mode", PROFILE_MODES)
def test_files_that_take_our_descriptors_numbers_are_untouched(each_user, processes, mode):
    Outcome(each_user, mode, processes, "reuses_descriptors", shell="ulimit -n 1024",
            env={"PERFREGION_TRACE": "1"}).expect({"before": 2, "after": 60000, "child": 3}, None)
    assert (each_user / "own.txt").stat().st_size == 0


@pytest.mark.parametrize("mode", (*GATE_MODES, *PROFILE_MODES))
def test_no_descriptor_of_ours_is_in_the_way_or_inherited(each_user, processes, mode):
    outcome = Outcome(each_user, mode, processes, "lists_descriptors",
                      shell='echo $PERF_CTL_FD $PERF_ACK_FD >protocol.txt')
    protocol = (each_user / "protocol.txt").read_text().split()
    first_free, *inherited = outcome.result.stdout.split()
    assert len(protocol) == (2 if mode in GATE_MODES else 0)
    # ls has one more, for the listing itself.
    assert sorted(inherited) == sorted(["0", "1", "2", first_free, *protocol])
    assert int(first_free) == min(set(range(3, 6)) - set(map(int, protocol)))


@pytest.mark.parametrize("mode", PROFILE_MODES)
def test_locking_all_memory_does_not_fill_our_reserves(work, processes, mode):
    Outcome(work, mode, processes, "locks_memory").expect({"locked": 2}, inside=2)


@every_mode
def test_filters_outlast_the_environment(each_user, processes, mode):
    Outcome(each_user, mode, processes, "overwrites_environment",
            env={"PERFREGION_SKIP": "unw*"}).expect({"wanted": 2}, inside=2)


@pytest.mark.parametrize("mode", PROFILE_MODES)
def test_a_limit_on_addresses_leaves_room_for_both(each_user, processes, mode):
    Outcome(each_user, mode, processes, "changes_directory", shell="ulimit -v 400000").expect(
        {"elsewhere": 2}, inside=2)


def test_a_setuid_program_ignores_the_environment(each_user, processes):
    need_root("to make a program that runs as another user")
    app = shutil.copy(processes.path(), each_user / "app")
    os.chown(app, 1, 1)
    os.chmod(app, 0o4755)
    each_user.path.chmod(0o777)
    result = each_user.run(app, "spawned", env={"PERFREGION_OUTPUT": "out", "PERF_CTL_FD": "1"})
    assert (result.stdout, result.stderr) == ("", "")
    assert not (each_user / "out").exists()

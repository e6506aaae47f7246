"""The ranks of one job, which share a directory."""
import os

import pytest

from support.needs import need
from support.workspace import calls_by_name

RANKS = 4


def calls_by_rank(report):
    return {process["rank"]: calls_by_name(process)["work"] for process in report["processes"]}


def slurm(step, rank, count=RANKS):
    return {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": step, "SLURM_PROCID": rank, "SLURM_NTASKS": count}


def run_step(work, steps, step, count=RANKS):
    ranks = [work.start(work.perfregion, "run", "-o", "out", steps, "by_rank", "SLURM_PROCID",
                        env=slurm(step, rank, count)) for rank in range(count)]
    messages = [rank.communicate(timeout=120)[1] for rank in ranks]
    assert [rank.returncode for rank in ranks] == [0] * count, messages
    return messages


@pytest.mark.parametrize("launcher_per_rank", [True, False])
def test_an_mpi_job_gives_one_profile(each_user, steps, launcher_per_rank):
    mpirun = [need("mpirun", "openmpi-bin"), "-n", RANKS, "--oversubscribe", "--host",
              f"localhost:{RANKS}", "--mca", "oob_tcp_if_include", "lo",
              *["--allow-run-as-root"] * (os.geteuid() == 0)]
    launcher = [each_user.perfregion, "run", "-o", "out"]
    command = mpirun + launcher if launcher_per_rank else launcher + mpirun
    for _ in range(2):
        result = each_user.run(*command, steps, "by_rank", "OMPI_COMM_WORLD_RANK",
                               env={"TMPDIR": each_user.path})
    for directory in ("out", "out.old"):
        report = each_user.report(directory)
        assert calls_by_rank(report) == {0: 1, 1: 2, 2: 3, 3: 4} and len(report["runs"]) == 1
    assert result.stderr.count("perfregion: ") <= 1 and "work" in result.stderr
    table = each_user.run(each_user.perfregion, "report", "--by", "process", "out").stdout
    assert all(f"rank {rank}" in table for rank in range(RANKS))


def test_racing_ranks_move_the_earlier_profile_once_and_print_one_table(each_user, steps):
    for step in range(8):
        count = 6 + step
        messages = run_step(each_user, steps, step, count)
        assert sum("work" in message for message in messages) == 1
        assert calls_by_rank(each_user.report("out")) == {n: n + 1 for n in range(count)}
        assert step == 0 or len(each_user.report("out.old")["processes"]) == count - 1


def test_a_second_run_within_one_step_is_refused(work, steps):
    run_step(work, steps, 0)
    result = work.run(work.perfregion, "run", "-o", "out", "true", env=slurm(0, 2), status=125)
    assert "rank 2" in result.stderr


def test_runs_in_an_interactive_step_are_each_their_own(work, steps):
    for _ in range(2):
        run_step(work, steps, 0, count=1)
    assert calls_by_rank(work.report("out")) == calls_by_rank(work.report("out.old")) == {0: 1}


def test_ranks_with_only_the_variables_are_one_run(work, steps):
    for rank in range(RANKS):
        work.run(steps, "by_rank", "SLURM_PROCID",
                 env={**slurm(0, rank), "PERFREGION_OUTPUT": "out"})
    report = work.report("out")
    assert calls_by_name(report) == {"work": 10} and len(report["runs"]) == 1

"""The ranks of one job, which share a directory."""
import re
import shutil
from pathlib import Path
from subprocess import PIPE

import pytest

from support.mpi import hydra, open_mpi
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
    mpirun = open_mpi(RANKS)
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


def test_a_second_run_within_one_step_gets_a_directory_of_its_own(work, steps):
    for _ in range(3):
        assert sum("Time per rank" in message for message in run_step(work, steps, 0)) == 1
    directories = list(work.path.glob("out*"))
    assert len(directories) == 3
    for directory in directories:
        assert calls_by_rank(work.report(directory)) == {0: 1, 1: 2, 2: 3, 3: 4}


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


@pytest.fixture(scope="module")
def mpich_program(module_work):
    hydra(RANKS)
    return module_work.compile(Path(__file__).parent / "programs/mpich_ranks.c",
                               link=["-lperfregion", "-l:libmpich.so.12"])


@pytest.mark.parametrize("how", ["each rank", "behind a script", "by port", "in Slurm", "outside"])
def test_an_mpich_job_gives_one_profile(work, mpich_program, how):
    launcher = [work.perfregion, "run", "-o", "out"]
    step_of_proxy = [f"{name}={value}" for name, value in slurm(3, 0, count=1).items()]
    command = {"each rank": [*hydra(RANKS), *launcher],
               "behind a script": [*hydra(RANKS), "sh", "-c", '"$@"; exit', "sh", *launcher],
               "by port": [*hydra(RANKS, "-pmi-port"), *launcher],
               "in Slurm": [*hydra(RANKS), "env", *step_of_proxy, *launcher],
               "outside": [*launcher, *hydra(RANKS)]}[how]
    result = work.run(*command, mpich_program)
    report = work.report("out")
    assert calls_by_rank(report) == {0: 1, 1: 2, 2: 3, 3: 4} and len(report["runs"]) == 1
    assert result.stderr.count("report --by process" if how == "by port" else "Time per rank") == 1


def test_the_next_mpich_job_replaces_the_profile(each_user, steps):
    for port in (20011, 20211):  # The port tells them apart, and by chance it could be the same.
        each_user.run(*hydra(RANKS), each_user.perfregion, "run", "-o", "out", steps, "by_rank",
                      "PMI_RANK", env={"MPIEXEC_PORT_RANGE": f"{port}:{port + 199}"})
    for directory in ("out", "out.old"):
        assert calls_by_rank(each_user.report(directory)) == {0: 1, 1: 2, 2: 3, 3: 4}


def test_intel_mpi_names_its_job(work, steps):
    for job in ("first", "second"):
        for rank in range(RANKS):
            work.run(work.perfregion, "run", "-o", "out", steps, "by_rank", "PMI_RANK",
                     env={"I_MPI_HYDRA_UUID": job, "PMI_RANK": rank, "PMI_SIZE": RANKS,
                          "MPI_LOCALRANKID": 0})
    for directory in ("out", "out.old"):
        assert calls_by_rank(work.report(directory)) == {0: 1, 1: 2, 2: 3, 3: 4}


@pytest.mark.parametrize("allocation", [{}, {"SLURM_NTASKS": 4}])
def test_the_shell_of_salloc_is_no_rank(work, steps, allocation):
    shell = {"SLURM_JOB_ID": 77, "SLURM_STEP_ID": 4294967290, "SLURM_PROCID": 0,
             "SLURM_STEP_NUM_TASKS": 1, **allocation}
    for _ in range(2):
        assert "work" in work.run(work.perfregion, "run", "-r", 2, "-o", "out", steps, "by_rank",
                                  "SLURM_PROCID", env=shell).stderr
    assert calls_by_name(work.report("out")) == calls_by_name(work.report("out.old")) == {"work": 2}


@pytest.mark.parametrize("variables", [{}, slurm(0, 0), {"PMI_RANK": 0, "MPI_LOCALRANKID": 0}],
                         ids=["none", "all the same", "no job"])
def test_under_an_unknown_launcher_every_rank_runs_and_is_kept(work, steps, variables):
    command = [work.perfregion, "run", "-o", "out", steps]
    work.run(*command, "by_rank", "N", env={"N": 6})
    ranks = [work.start(*command, "waits", 1, rank + 1, stdin=PIPE, env=variables)
             for rank in range(8)]
    assert [rank.stdout.readline() for rank in ranks] == ["ready\n"] * 8
    for number, rank in enumerate(ranks):
        moved = re.search(r"goes to (.*)", rank.communicate("\n\n", timeout=60)[1])
        assert rank.returncode == 0
        assert calls_by_name(work.report(moved[1] if moved else "out"))["after"] == number + 1
    assert calls_by_name(work.report("out.old")) == {"work": 7}


def test_a_run_says_where_it_goes_though_a_rival_made_the_directory(work, steps):
    command = [work.perfregion, "run", "-o", "out", steps, "by_rank", "SLURM_PROCID"]
    work.run(*command, env=slurm(0, 0))
    spare = re.search(r"goes to (.*)", work.run(*command, env=slurm(0, 0)).stderr)[1]
    shutil.rmtree(spare)
    (work / spare).mkdir()
    assert f"goes to {spare}\n" in work.run(*command, env=slurm(0, 0)).stderr
    assert calls_by_name(work.report(spare)) == {"work": 1}


@pytest.mark.parametrize("tool", ["run", "stat"])
def test_repeating_a_rank_is_refused_before_anything_starts(work, tool):
    command = [work.perfregion, tool, "-r", 2, "touch", "started"]
    for result in (work.run(*command, env=slurm(0, 1), status=125),
                   work.run(*hydra(RANKS), *command, status=None)):
        assert result.returncode and "repeat the whole job" in result.stderr
    assert not (work / "started").exists() and not (work / "perfregion.data").exists()


def test_a_rank_runs_although_nothing_can_be_made_beside_the_directory(work, steps):
    user = work.as_normal_user("nobody")
    user.run("sh", "-c", "mkdir -p closed/out && chmod 500 closed")
    for _ in range(2):
        user.run(user.perfregion, "run", "-o", "closed/out", steps, "by_rank", "SLURM_PROCID",
                 env={**slurm(0, 1), "TMPDIR": user.path})
    spare, = user.path.glob("perfregion.*")
    assert calls_by_rank(user.report(spare)) == calls_by_rank(user.report("closed/out")) == {1: 2}

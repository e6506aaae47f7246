"""A region round an OpenMP construct gets the work of the whole team, once."""
import pytest

from plugin.corpus import EVERY_COMPILER, served
from support.compilers import SOURCE
from support.openmp import openmp_flags
from support.sampling import folded
from support.scenarios import ALL_MODES, Outcome
from support.workspace import by_name

THREADS, JOBS, PAGES = 4, 16, 250
JOBS_IN = {"team": JOBS, "sections": 2, "tasks": JOBS, "taskloop": JOBS, "serial": 1,
           "nested": 2 * JOBS, "inner": 2 * JOBS}
# The first touches of new workers' stacks, and of the OpenMP library's own memory.
FIRST_TOUCHES = 60
QUIET = {"OMP_WAIT_POLICY": "passive", "OMP_MAX_ACTIVE_LEVELS": 2}


@pytest.fixture
def teams(program, module_work):
    def build(compiler, level="-O2"):
        return program("openmp.c", level, *openmp_flags(module_work, compiler), compiler=compiler)
    return build


def counts(outcome, event):
    return {name: region["counters"][event]
            for name, region in by_name(outcome.report["regions"]).items()}


def assert_faults(outcome, jobs):
    found = counts(outcome, "page-faults")
    assert found.keys() == jobs.keys()
    assert all(0 <= found[name] - jobs[name] * PAGES <= FIRST_TOUCHES for name in jobs), found


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", EVERY_COMPILER)
def test_page_faults_and_samples_are_the_whole_teams(work, teams, name, level):
    work, program = work.as_normal_user("nobody"), teams(served(name), level)
    outcome = Outcome(work, "run", program, "constructs", env=QUIET)
    assert_faults(outcome, JOBS_IN)
    assert "nested/inner" in outcome.paths() and "inner" not in outcome.paths()
    assert "other-threads" not in {note["kind"] for note in outcome.report["notes"]}

    work.run(work.perfregion, "run", "--sample=1000", program.path(), "busy", env=QUIET)
    stacks = folded(work)
    assert stacks.under("busy").total() == stacks.total()
    assert 2 * 50 < stacks.through("work") < (THREADS + 1) * 50


@pytest.mark.parametrize("mode", ALL_MODES)
def test_every_way_of_measuring_follows_the_team(work, teams, compiler, mode):
    Outcome(work.as_normal_user("nobody"), mode, teams(compiler), "constructs", env=QUIET).expect(
        {**dict.fromkeys(JOBS_IN, 1), "inner": 2}, inside=sum(JOBS_IN.values()) - JOBS_IN["inner"])


def test_a_task_counts_for_its_maker_and_not_for_the_thread_that_runs_it(each_user, teams,
                                                                         compiler):
    assert_faults(Outcome(each_user, "run", teams(compiler), "late_tasks", env=QUIET),
                  {"maker": JOBS, "helper": 0})


def test_the_example(work, compiler):
    program = work.compile(SOURCE / "examples/team.c", "-Wall", "-Wextra", "-Werror",
                           *openmp_flags(work, compiler), compiler=compiler)
    work.run(work.perfregion, "run", program, env={**QUIET, "OMP_NUM_THREADS": 2})
    load, fill = (by_name(work.report()["regions"])[name] for name in ("load", "fill"))
    assert (load["calls"], fill["calls"]) == (1, 160)
    assert load["counters"]["page-faults"] >= fill["counters"]["page-faults"] > 0


def test_a_thread_that_spins_for_its_team_counts_for_nothing(work, teams, compiler):
    outcome = Outcome(work.as_normal_user("nobody"), "run", teams(compiler), "waiting",
                      env={"OMP_WAIT_POLICY": "active"})
    region, = outcome.report["regions"]
    assert region["total_ns"] > 180e6 and region["counters"]["task-clock"] < 15e6

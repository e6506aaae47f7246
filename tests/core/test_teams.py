"""A region round an OpenMP construct gets the work of the whole team, once."""
import pytest

from plugin.corpus import EVERY_COMPILER, served
from support.compilers import SOURCE
from support.openmp import openmp_flags
from support.sampling import folded
from support.scenarios import ALL_MODES, Outcome, complete_events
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
def test_page_faults_and_samples_are_the_whole_teams(work, teams, name, level, stolen_ns):
    work, program = work.as_normal_user("nobody"), teams(served(name), level)
    outcome = Outcome(work, "run", program, "constructs", env=QUIET)
    assert_faults(outcome, JOBS_IN)
    assert "nested/inner" in outcome.paths() and "inner" not in outcome.paths()
    assert "other-threads" not in {note["kind"] for note in outcome.report["notes"]}

    work.run(work.perfregion, "run", "--sample=1000", program.path(), "busy", env=QUIET)
    stacks = folded(work)
    assert stacks.under("busy").total() == stacks.total()
    assert 2 * 50 < stacks.through("work") < (THREADS + 1) * 50 + stolen_ns() / 1e6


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


def regions_of(outcome):
    return by_name(outcome.report["regions"])


def test_each_call_has_the_work_of_its_own_team_and_tasks(work, teams, compiler):
    outcome = Outcome(work, "trace", teams(compiler), "steps", env=QUIET)
    slowest = sorted(regions_of(outcome)["step"]["slowest"], key=lambda call: call["start_ns"])
    trace = complete_events(work.run(work.perfregion, "report", "-f", "trace").stdout)
    for calls in ([call["counters"] for call in slowest],
                  [event["args"] for event in trace if event["name"] == "step"]):
        assert [call["page-faults"] // (2 * THREADS * PAGES) for call in calls] == [1, 2, 3, 4]
        assert sum(call["page-faults"] for call in calls) == counts(outcome, "page-faults")["step"]
    # These end before their tasks run.
    assert {call["counters"]["page-faults"] // PAGES
            for call in regions_of(outcome)["maker"]["slowest"]} <= {1, 2, 3, 4}


def test_imbalance_does_not_cancel_between_constructs(work, teams, compiler):
    regions = regions_of(Outcome(work, "run", teams(compiler), "sweeps", env=QUIET))
    found = {name: region.get("imbalance") for name, region in regions.items()}
    assert found == pytest.approx({"teams": 1, "loops": 1, "tasks": 1, "even": 0}, abs=0.25)


def test_imbalance_does_not_mix_processes(work, teams, compiler):
    even = regions_of(Outcome(work, "run", teams(compiler), "ranks", env=QUIET))["even"]
    assert (even["calls"], even["threads"]) == (2, 4) and even["imbalance"] < 0.25


def test_starting_and_ending_a_team_counts(work, teams, compiler):
    outcome = Outcome(work, "run", teams(compiler), "short_teams", env=QUIET)
    own_cpu_ns = int(outcome.result.stdout.split()[0])
    assert counts(outcome, "task-clock")["short"] == pytest.approx(own_cpu_ns, rel=0.2)
    assert "team-wait-time" not in work.run(work.perfregion, "report").stdout


@pytest.mark.parametrize("scenario", ["waits_at_the_end", "waits_inside", "waits_for_a_dependence"])
def test_waiting_for_the_team_is_shown(work, teams, compiler, scenario):
    outcome = Outcome(work, "run", teams(compiler), scenario, env={"OMP_WAIT_POLICY": "active"})
    own_ns = int(outcome.result.stdout.split()[0])
    region = regions_of(outcome)["waits"]
    assert region["counters"]["team-wait-time"] == pytest.approx(own_ns, rel=0.25)
    assert sum(call["counters"]["team-wait-time"] for call in region["slowest"]) == \
        pytest.approx(region["counters"]["team-wait-time"], abs=10)
    assert region["counters"]["task-clock"] < own_ns / 8
    assert "other-threads" not in {note["kind"] for note in outcome.report["notes"]}
    assert "team-wait-time" in work.run(work.perfregion, "report").stdout


def test_team_wait_time_is_an_event_like_any_other(work, teams, compiler):
    command = [teams(compiler).path(), "waits_at_the_end"]
    own_ns = int(work.run(work.perfregion, "run", "-e", "team-wait-time", *command,
                          env=QUIET).stdout.split()[0])
    assert work.report()["regions"][0]["counters"] == \
        {"team-wait-time": pytest.approx(own_ns, rel=0.25)}

    work.run(work.perfregion, "run", "-M", "each=team-wait-time/calls", *command, env=QUIET)
    region, = work.report()["regions"]
    assert region["metrics"]["each"] == pytest.approx(region["counters"]["team-wait-time"])


def test_recursion_through_tasks_is_timed_and_counted_once(work, teams, compiler):
    halve = regions_of(Outcome(work, "run", teams(compiler), "recursion", env=QUIET))["halve"]
    assert (halve["calls"], halve["outermost_calls"]) == (63, 1)
    assert 0 <= halve["counters"]["page-faults"] - 630 <= FIRST_TOUCHES
    assert halve["slowest"][0]["counters"]["page-faults"] == halve["counters"]["page-faults"]

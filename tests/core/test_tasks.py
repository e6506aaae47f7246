"""Regions that follow their work to other threads and stacks."""
import json
from collections import Counter
from pathlib import Path

import pytest

from support.compilers import SOURCE
from support.scenarios import ALL_MODES, Outcome
from support.workspace import by_name

PAGES, JOBS = 100, 16
MISUSE = "match each perfregion_task_enter"
in_each_mode = pytest.mark.parametrize("mode", ALL_MODES)


@pytest.fixture
def tasks(program):
    return program("tasks.c")


def regions_of(outcome):
    return by_name(outcome.report["regions"])


def faults(outcome):
    return {name: region["counters"]["page-faults"] for name, region in regions_of(outcome).items()}


def trace_of(outcome):
    text = outcome.work.run(outcome.work.perfregion, "report", "-f", "trace").stdout
    return [event for event in json.loads(text)["traceEvents"] if event["ph"] != "M"]


@pytest.mark.sanitizable
@in_each_mode
def test_a_pool_works_beneath_the_regions_that_made_its_tasks(each_user, tasks, mode):
    outcome = Outcome(each_user, mode, tasks, "pool")
    assert (outcome.result.stdout, outcome.warnings) == ("done\n", [])
    outcome.expect_calls({"request": 1, "batch": 1, "job": JOBS}, inside=2 * JOBS)
    assert not outcome.report or \
        outcome.paths() == ["request", "request/batch", "request/batch/job"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.counts_faults
def test_a_pools_page_faults_are_counted_once(each_user, program, compiler, level):
    outcome = Outcome(each_user, "run", program("tasks.c", level, compiler=compiler), "pool")
    assert faults(outcome) == {"request": 2 * JOBS * PAGES, "batch": 2 * JOBS * PAGES,
                               "job": JOBS * PAGES}
    assert "other-threads" not in {note["kind"] for note in outcome.report["notes"]}


@in_each_mode
@pytest.mark.counts_faults
def test_a_suspended_fiber_keeps_its_time_and_nothing_else(each_user, tasks, mode):
    if mode == "environment":
        each_user.keep_profile_in_memory()
    outcome = Outcome(each_user, mode, tasks, "fibers_alone").expect(
        {"small": 1, "large": 1, "within": 1}, inside=8)
    if outcome.report:
        assert faults(outcome) == {"small": 2 * PAGES, "large": 6 * PAGES, "within": 6 * PAGES}
        assert outcome.paths() == ["large", "large/within", "small"]
        small = regions_of(outcome)["small"]
        assert small["suspended_ns"] >= 8 * 2_000_000
        assert small["self_ns"] + small["suspended_ns"] == pytest.approx(small["total_ns"], abs=3)
        assert small["min_ns"] == small["max_ns"] == small["total_ns"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.counts_faults
def test_a_region_is_not_charged_for_other_work_on_its_thread(each_user, program, compiler, level):
    outcome = Outcome(each_user, "run", program("tasks.c", level, compiler=compiler),
                      "fibers_in_a_region")
    assert faults(outcome) == {"scheduler": 100, "small": 2 * PAGES, "large": 6 * PAGES,
                               "within": 6 * PAGES}
    regions = regions_of(outcome)
    assert regions["scheduler"]["suspended_ns"] == 0
    # Not their whole time: while suspended, that includes the runtime's slow paths.
    assert regions["scheduler"]["total_ns"] > sum(
        regions[name]["total_ns"] - regions[name]["suspended_ns"] for name in ("small", "large"))


@in_each_mode
@pytest.mark.counts_faults
def test_a_call_can_end_on_another_thread(each_user, tasks, mode):
    if mode == "environment":
        each_user.keep_profile_in_memory()
    outcome = Outcome(each_user, mode, tasks, "travels").expect({"trip": 1, "stop": 3}, inside=3)
    if outcome.report:
        assert faults(outcome) == {"trip": 3 * PAGES, "stop": 0}
        assert regions_of(outcome)["trip"]["counted_calls"] == {}
        trips = [by_name(thread["regions"])["trip"] for thread in outcome.report["threads"]]
        assert [(trip["calls"], trip["abandoned"], trip["counters"]["page-faults"])
                for trip in trips] == [(0, 0, PAGES), (0, 0, PAGES), (1, 0, PAGES)]


@pytest.mark.counts_faults
def test_a_trace_shows_the_pieces_of_a_call_and_the_way_between_them(work, tasks):
    events = trace_of(Outcome(work, "trace", tasks, "travels"))
    begin, end = (event for event in events if event["ph"] in "be")
    pieces, turns = ([event for event in events if event["cat"] == kind]
                     for kind in ("piece", "task"))
    assert (begin["name"], begin["id2"], begin["ts"]) == ("trip", end["id2"], pieces[0]["ts"])
    assert end["args"]["page-faults"] == 3 * PAGES
    assert [(piece["name"], piece["args"]["page-faults"]) for piece in pieces] == \
        [("trip", PAGES)] * 3
    assert len({piece["tid"] for piece in pieces}) == 3
    assert [turn["tid"] for turn in turns] == [piece["tid"] for piece in pieces]
    assert len({turn["bind_id"] for turn in turns}) == 1
    assert [turn.get("flow_in") for turn in turns] == [None, True, True]


def test_an_arrow_leads_from_where_each_task_was_made(work, tasks):
    events = [event for event in trace_of(Outcome(work, "trace", tasks, "pool"))
              if event["cat"] == "task"]
    made = {event["bind_id"]: event for event in events if not event.get("flow_in")}
    turns = [event for event in events if event.get("flow_in")]
    assert Counter(turn["bind_id"] for turn in turns) == Counter(list(made)) and len(made) == JOBS
    assert all(turn["name"] == "batch" and turn["ts"] > made[turn["bind_id"]]["ts"]
               for turn in turns)


@pytest.mark.sanitizable
@in_each_mode
def test_calls_that_never_end_are_abandoned(each_user, tasks, mode):
    left = {"destroyed": 1, "forgotten": 1, "thread ended": 1}
    outcome = Outcome(each_user, mode, tasks, "never_finishes").expect(
        {**left, "after": 1}, inside=1, abandoned=left, untraced={"forgotten": 1})
    assert not outcome.report or regions_of(outcome)["forgotten"]["total_ns"] > 0


@pytest.mark.sanitizable
@pytest.mark.parametrize("mode", ["stat", "trace"])
@pytest.mark.parametrize("how", ["none", "two threads", "left twice", "destroyed while entered",
                                 "left out of turn"])
def test_misuse_costs_one_warning(work, tasks, mode, how):
    outcome = Outcome(work, mode, tasks, "misuses", how).expect(
        {"in task": 1, "after": 2}, inside=3, warning=MISUSE if how != "none" else None)
    if outcome.report:
        assert outcome.paths() == ["after", "in task"]
        assert ("misused-tasks" in {note["kind"] for note in outcome.report["notes"]}) == \
            (how != "none")


@pytest.mark.parametrize("scenario", ["suspends", "pauses"])
@pytest.mark.counts_faults
def test_a_call_that_does_not_end_gets_its_full_counter_renewed(each_user, program, scenario):
    outcome = Outcome(each_user, "run", program("upkeep.c"), scenario)
    at_start, later = map(int, outcome.result.stdout.split()[:2])
    assert at_start > 0 and later < 10
    assert faults(outcome) == {"long": 10_000}


def test_memory_follows_the_live_tasks(work, tasks):
    outcome = Outcome(work, "run", tasks, "multitudes")
    short_ones, first_crowd, later_crowds = map(int, outcome.result.stdout.split()[:3])
    assert short_ones < 512 and first_crowd * 1024 / 100_000 < 400 and later_crowds < 1024
    outcome.expect_calls({"short": 1_000_000, "waiting": 400_000}, None, {"waiting": 400_000})


@pytest.mark.parametrize("depth, warning", [(900, None), (5000, "deeper tasks count as part")])
def test_tasks_nest(work, tasks, depth, warning):
    outcome = Outcome(work, "run", tasks, "nests", depth).expect(
        {"level": depth, "after": 1}, inside=1, warning=warning)
    assert outcome.paths() == ["after", "level"]
    assert PAGES <= faults(outcome)["level"] < PAGES + depth // 10 + 20  # and the stack's own


@in_each_mode
def test_a_child_can_go_on_with_its_parents_tasks(each_user, tasks, mode):
    Outcome(each_user, mode, tasks, "forks").expect({"before the fork": 1, "in both": 2}, inside=2)


def test_the_report_says_how_busy_and_how_uneven_a_team_was(work, tasks):
    team = regions_of(Outcome(work, "run", tasks, "uneven_team"))["team"]
    assert (team["calls"], team["threads"]) == (1, 4)
    assert team["busy_threads"] == pytest.approx(300e6 / team["total_ns"], rel=0.15)
    assert team["imbalance"] == pytest.approx(150 / 75 - 1, abs=0.2)
    assert team["self_ns"] == pytest.approx(team["total_ns"], abs=3)


def test_by_the_clock_alone_the_callers_own_task_counts_once(work, tasks):
    work.run(work.perfregion, "run", "-e", "none", tasks.path(), "uneven_team")
    assert 1 < by_name(work.report()["regions"])["team"]["busy_threads"] <= 4


@pytest.mark.parametrize("names", [("request", "request"), ("read", "write")])
def test_overlapping_regions_are_named_and_show_no_wrong_time(work, tasks, names):
    outcome = Outcome(work, "run", tasks, "overlaps", *names)
    note, = (note for note in outcome.report["notes"] if note["kind"] == "overlapping")
    assert note["warning"] and "perfregion_task_create" in note["text"]
    assert [name for name in (*names, "innocent", "never ended") if name in note["text"]] == \
        [*names]
    regions = regions_of(outcome)
    assert sum(regions[name]["calls"] for name in set(names)) == 10
    # Every second call is cut short by the end of the one before.
    assert sum(regions[name]["outermost_calls"] for name in set(names)) == 10
    assert sum(regions[name]["timed_calls"] for name in set(names)) == 5
    assert regions["innocent"]["total_ns"] > 0 and regions["never ended"]["total_ns"] > 0


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_the_cxx_wrappers(work, compiler, standard):
    source = Path(__file__).parent / "programs/wrappers.cc"
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    app = work.compile(source, *flags, compiler=compiler)
    assert work.run(work.perfregion, "run", app).stdout == work.run(app).stdout == "4 6 failed\n"
    report = work.report()
    names = {region["id"]: region["name"] for region in report["regions"]}
    assert {"/".join(names[id] for id in node["path"]): node["calls"]
            for node in report["tree"]} == \
        {"submit": 1, "submit/twice": 4, "submit/fails": 1, "twice": 1}
    off = work.compile(source, *flags, "-DPERFREGION_OFF", driver=compiler.cxx, link=None)
    assert work.run(off).stdout == "4 6 failed\n"


@pytest.mark.parametrize("example, pages", [
    ("pool.cc", {"load": 16_000, "fill": 16_000}),
    ("requests.cc", {"request": 6000, "wait": 0}),
    ("fibers.c", {"small request": 200, "large request": 600})])
def test_the_examples(each_user, compiler, example, pages):
    standard = ["-std=c++20"] * (example == "requests.cc")
    app = each_user.compile(SOURCE / "examples" / example, *standard, compiler=compiler)
    each_user.run(each_user.perfregion, "run", app)
    counted = {name: region["counters"]["page-faults"]
               for name, region in by_name(each_user.report()["regions"]).items()}
    assert counted.keys() == pages.keys()
    assert all(0 <= counted[name] - pages[name] < 100 for name in pages), counted

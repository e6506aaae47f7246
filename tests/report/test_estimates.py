"""Where samples put a timed region that was called through ones that the budget switched off."""
import pytest

from probes.test_probes import paths
from support.profiles import SAMPLED, Process
from support.samples import PERIOD_NS, write_sampled

pytestmark = pytest.mark.sanitizable


def places_of_timed(work, stacks):
    """`stacks` are the samples of its 20 calls. Gives each path's calls, and whether estimated."""
    process = Process(flags=SAMPLED, overhead_ticks=0)
    for name in ("first", "second", "leaf"):
        process.function(name, switched_off=True)
    ns = sum(stacks.values()) * PERIOD_NS
    main = process.thread().node(process.function("main"), [ns])
    timed = main.node(process.function("timed"), [ns // 20] * 20)
    write_sampled(work / "perfregion.data", process,
                  [(timed, count, frames) for frames, count in stacks.items()])
    tree = paths(work.report())
    assert sum(node["net_self_ns"] or 0 for node in tree.values()) == ns
    return {path: (node["calls"], node["estimated"])
            for path, node in tree.items() if path.endswith("timed")}


def test_two_callers_share_its_calls(work):
    assert places_of_timed(work, {"main;first;timed": 75, "main;second;timed;leaf": 25}) == \
        {"main/first/timed": (15, True), "main/second/timed": (5, True)}


def test_a_cut_stack_that_shows_another_caller_is_believed(work):
    assert places_of_timed(work, {"main;first;timed": 75, "...;second;timed": 25}) == \
        {"main/first/timed": (15, True), "main/second/timed": (5, True)}


@pytest.mark.parametrize("odd", ["main;first;second", "main;first;second;perfregion_exit_v1",
                                 "...;timed", "...;second;timed", "...;leaf", "...;memcpy"])
def test_a_stray_sample_that_lacks_frames_makes_no_second_caller(work, odd):
    """The compiler may end a function with a jump to the runtime, which leaves it no frame."""
    assert places_of_timed(work, {odd: 1, "main;first;second;timed": 99}) == \
        {"main/first/second/timed": (20, False)}


def test_many_cut_stacks_make_its_place_an_estimate(work):
    assert places_of_timed(work, {"...;timed": 50, "main;first;timed": 50}) == \
        {"main/first/timed": (20, True)}

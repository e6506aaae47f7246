"""Recursion, and what happens at and past the stated limits."""
import csv
import re

import pytest

from support.scenarios import ALL_MODES, GATE_MODES, PROFILE_MODES, Outcome
from support.workspace import by_name

DEEPEST, MOST_NAMES, LONGEST_NAME, DEEPEST_TRACED = 2048, 65536, 1024, 2047


@pytest.fixture
def limits(program):
    return program("limits.c")


@pytest.mark.parametrize("mode", ALL_MODES)
@pytest.mark.parametrize("depth", [pytest.param(9, marks=pytest.mark.sanitizable), 100001])
def test_recursion_has_no_limit(each_user, limits, mode, depth):
    too_deep = max(depth - DEEPEST_TRACED, 0)
    untraced = {"ping": too_deep // 2, "pong": too_deep // 2,
                "bottom": int(too_deep and mode == "in-process")}
    outcome = Outcome(each_user, mode, limits, "recurses", depth).expect(
        {"ping": depth // 2 + 2, "pong": depth // 2, "bottom": 2}, inside=2, untraced=untraced)
    if outcome.report:
        regions = by_name(outcome.report["regions"])
        assert (regions["ping"]["outermost_calls"], regions["pong"]["outermost_calls"]) == (2, 1)
        assert sum(region["self_ns"] for region in regions.values()) == \
            pytest.approx(regions["ping"]["total_ns"], abs=4)
        assert outcome.report["lost"]["trace_events"] == (too_deep if mode == "trace" else 0)


@pytest.mark.parametrize("mode", (*GATE_MODES, "run", "trace"))
@pytest.mark.parametrize("excess", [0, 100])
def test_nesting_past_the_limit_is_counted_as_lost(each_user, limits, mode, excess):
    outcome = Outcome(each_user, mode, limits, "nests", DEEPEST + excess).expect(
        {f"r{level}": 1 for level in range(1, DEEPEST + 1)}, inside=DEEPEST + excess,
        warning="are open on one thread" if excess and mode in PROFILE_MODES else None)
    assert not outcome.report or outcome.report["lost"]["calls"] == excess


@pytest.mark.parametrize("mode", ["stat", "run"])
def test_names_past_the_limit_are_counted_as_lost(work, limits, mode):
    outcome = Outcome(work, mode, limits, "many_names", MOST_NAMES + 10)
    if mode == "stat":
        outcome.expect({}, inside=2)
        return
    warning, = outcome.warnings
    assert outcome.result.stdout == "done\n" and "more than 65536 regions" in warning
    listing = work.run(work.perfregion, "report", "--flat", "-f", "csv")
    assert {row["region"]: row["calls"] for row in csv.DictReader(listing.stdout.splitlines())} == \
        {f"r{number}": "1" for number in range(1, MOST_NAMES + 1)}
    assert re.search(r"(?<![\d,])10 calls", listing.stderr)


@pytest.mark.sanitizable
@pytest.mark.parametrize("mode", ["run", "in-process"])
def test_a_long_name_is_cut_between_characters(each_user, limits, mode):
    fits, long = "x" * LONGEST_NAME, "y" + "é" * LONGEST_NAME
    Outcome(each_user, mode, limits, "named_by_arguments", fits, long, "").expect(
        {fits: 1, long[:LONGEST_NAME // 2]: 1, "(unnamed)": 1}, inside=3, warning="was cut")


def test_memory_does_not_grow_with_the_number_of_calls(each_user, limits):
    def measure(calls):
        outcome = Outcome(each_user, "run", limits, "prints_peak_memory", calls)
        assert outcome.report["regions"][0]["calls"] == calls
        # The history grows with the time, up to a limit of its own.
        stored = sum(path.stat().st_size for path in (each_user / "perfregion.data").iterdir()
                     if path.suffix != ".history")
        return int(outcome.result.stdout.split()[0]), stored

    (few_kilobytes, few_bytes), (many_kilobytes, many_bytes) = measure(1000), measure(100_000_000)
    # Rare slow calls add a histogram octave each; the kernel's own tally wavers too.
    assert many_kilobytes - few_kilobytes < 512
    assert many_bytes - few_bytes < 8192

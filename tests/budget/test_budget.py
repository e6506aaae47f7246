"""--budget: exact calls, and unbiased estimates that are marked as such."""
import csv
import io
from pathlib import Path

import pytest

from support.workspace import by_name


@pytest.fixture(scope="module")
def rhythms(module_work):
    return module_work.compile(Path(__file__).parent / "programs/rhythms.c", "-D_GNU_SOURCE")


def measure(work, *command):
    work.run(work.perfregion, "run", *command)
    return work.report()


def calls_by_path(report):
    names = {region["id"]: region["name"] for region in report["regions"]}
    return {tuple(names[id] for id in node["path"]):
            (node["calls"], node["outermost_calls"], node["abandoned"]) for node in report["tree"]}


def test_the_estimate_is_not_biased_by_a_period(each_user, rhythms):
    regions = by_name(measure(each_user, "--budget", 5, rhythms, "periodic")["regions"])
    loop, step = regions["loop"], regions["step"]
    assert (step["calls"], step["work"]) == (64 * 200_000, {"steps": 64 * 200_000})
    assert (loop["estimated"], loop["counters"]["page-faults"]) == (False, 200_000)
    # At least 1,500 of the slow calls are timed, so this is six standard deviations.
    assert step["estimated"]
    assert step["counters"]["page-faults"] == pytest.approx(200_000, rel=0.2)
    assert 0 < step["total_ns"] <= loop["total_ns"] and step["p50_ns"] * 10 < step["p99_ns"]


@pytest.mark.sanitizable
def test_calls_stay_exact(work, rhythms):
    exact = measure(work, rhythms, "mixed")
    budgeted = measure(work, "--budget", "5%", rhythms, "mixed")
    assert calls_by_path(budgeted) == calls_by_path(exact)
    assert by_name(budgeted["regions"])["leaf"]["estimated"]
    assert not any(region["estimated"] for region in exact["regions"])


@pytest.mark.counts_faults
def test_rare_or_long_regions_are_always_timed(work, rhythms):
    regions = by_name(measure(work, "--budget", 5, rhythms, "mixed")["regions"])
    assert [regions[name]["estimated"] for name in ("all", "rare", "long", "leaf")] == \
        [False, False, False, True]
    assert regions["rare"]["counters"]["page-faults"] == 100
    assert regions["long"]["self_ns"] == pytest.approx(regions["long"]["total_ns"], abs=2)


def test_estimates_are_marked_in_every_format(work, rhythms):
    work.run(rhythms, "mixed",
             env={"PERFREGION_BUDGET": "5", "PERFREGION_OUTPUT": "perfregion.data"})
    assert "estimated" in {note["kind"] for note in work.report()["notes"]}
    table = work.run(work.perfregion, "report", "--flat").stdout
    rows = {line.split()[0]: line for line in table.splitlines() if line}
    assert rows["leaf"].count("~") >= 6 and "~" not in rows["rare"] and "--budget" in rows["~"]
    text = work.run(work.perfregion, "report", "-f", "csv").stdout
    notes = {row["region"]: row["notes"] for row in csv.DictReader(io.StringIO(text))}
    assert "estimated" in notes["leaf"] and "estimated" not in notes["rare"]
    compared = work.run(work.perfregion, "diff", "perfregion.data", "perfregion.data")
    assert "--budget" in compared.stdout + compared.stderr


@pytest.mark.parametrize("option", ["--trace", "--sample"])
def test_what_needs_every_call_is_refused_with_it(work, rhythms, option):
    result = work.run(work.perfregion, "run", "--budget", 5, option, rhythms, "mixed", status=125)
    assert "leave out one or the other" in result.stderr


@pytest.mark.parametrize("value", ["0", "101", "five", "5 %", "-1"])
def test_a_bad_budget_is_refused(work, rhythms, value):
    result = work.run(work.perfregion, "run", f"--budget={value}", rhythms, "mixed", status=125)
    assert "a percentage above 0 and up to 100" in result.stderr

"""`perfregion diff`, on seeded synthetic runs."""
import json
import random
import shutil
from pathlib import Path

import pytest

from support.profiles import UNSUPPORTED, Event, Process, write_profile
from support.workspace import by_name


def write_runs(directory, regions, events=(Event("page-faults"),), calls=10, **options):
    """`regions` maps a name, or (name, file, line), to (ns, faults) per call for each run."""
    shutil.rmtree(directory, ignore_errors=True)
    for repeat in range(max(map(len, regions.values()))):
        thread = Process(repeat=repeat, events=events, **options).thread()
        for key, runs in regions.items():
            region = key if isinstance(key, str) else thread.process.region(*key, named=False)
            for ns, faults in runs[repeat:repeat + 1]:
                thread.node(region, {round(ns): calls}, slots=[round(faults * calls)])
        write_profile(directory, thread.process)


def times(*values):
    return [(ns, 0) for ns in values]


def faults(*values):
    return [(1000, count) for count in values]


@pytest.fixture
def diff(work):
    def run(base, new, *arguments, status=0):
        for name, regions in (("base", base), ("new", new)):
            if regions:
                write_runs(work / name, regions)
        result = work.run(work.perfregion, "diff", *arguments, "base", "new", status=status)
        result.json = json.loads(result.stdout) if "json" in arguments else None
        return result
    return run


def metrics(diff, base, new):
    return diff({"work": base}, {"work": new}, "-f", "json").json["regions"][0]["metrics"]


def noisy(generator, regions, factor=1.0, runs=10):
    return {f"r{index}": [(generator.gauss(1, 0.03) * factor * 10**6, generator.gauss(1000, 30))
                          for _ in range(runs)] for index in range(regions)}


def test_the_interval_is_students(diff):
    # Against an exact base it is mean +- t s / sqrt(n); t is 2.776 for 4 degrees of freedom.
    time = metrics(diff, times(1000, 1000), times(1100, 1150, 1200, 1250, 1300))["time"]
    margin = 2.776445 * 7.905694 / 5**0.5
    assert (time["base"], time["new"], time["base_runs"], time["new_runs"]) == (1000, 1200, 2, 5)
    assert [time["low_percent"], time["change_percent"], time["high_percent"]] == \
        pytest.approx([20 - margin, 20, 20 + margin], abs=1e-3)
    assert time["verdict"] == "higher"


@pytest.mark.parametrize("runs", [3, 10])
def test_the_interval_holds_the_truth_95_times_in_100(diff, runs):
    generator = random.Random(runs)
    regions = diff(noisy(generator, 1000, runs=runs), noisy(generator, 1000, 1.2, runs),
                   "-f", "json").json["regions"]
    found = [region["metrics"]["time"] for region in regions]
    assert 935 <= sum(each["low_percent"] <= 20 <= each["high_percent"] for each in found) <= 980


def test_at_most_five_in_a_hundred_comparisons_of_unchanged_code_mark_anything(diff):
    generator = random.Random(1)
    alarms = 0
    for _ in range(200):
        result = diff(noisy(generator, 4, runs=5), noisy(generator, 4, runs=5), "-f", "json",
                      "--fail-above", "time=0", status=None)
        verdicts = {metric["verdict"] for region in result.json["regions"]
                    for metric in region["metrics"].values()}
        alarms += result.returncode != 0 or not verdicts <= {"none", "possible"}
    assert alarms <= 10


def test_twenty_percent_under_three_percent_noise_is_always_caught_in_ten_runs(diff):
    generator = random.Random(2)
    document = diff(noisy(generator, 500), noisy(generator, 500, 1.2), "-f", "json",
                    "--fail-above", "time=5", status=1).json
    assert document["failures"] == 500
    assert {region["metrics"]["time"]["verdict"] for region in document["regions"]} == {"higher"}


def test_figures_are_per_call(work, diff):
    write_runs(work / "new", {"work": [(1000, 3)] * 2}, calls=20)
    found = diff({"work": [(1000, 3)] * 2}, None, "-f", "json").json
    assert {name: metric["change_percent"]
            for name, metric in found["regions"][0]["metrics"].items()} == {
        "time": 0, "calls": 100, "page-faults": 0}


@pytest.mark.parametrize("base, new, limit, status", [
    (times(1000, 1001, 999), times(1200, 1201, 1199), "time=5", 1),
    (times(1000, 1001, 999), times(1200, 1201, 1199), "time=25%", 0),
    (times(1200, 1201, 1199), times(1000, 1001, 999), "time=0", 0),
    (times(1000, 1400, 600), times(1200, 1600, 800), "time=5", 0),
    (faults(100, 100), faults(101, 101), "page-faults=0", 1),
    (faults(100, 100), faults(100, 100), "page-faults=0", 0),
    (faults(100, 100), faults(105, 105), "page-faults=5", 0),
    (faults(0, 0), faults(1, 1), "page-faults=50", 1),
    (faults(0, 0, 0), faults(50, 51, 52), "page-faults=50", 1),
    (faults(0, 0, 0), faults(0, 0, 1), "page-faults=0", 0),
    (faults(100, 100), faults(200, 200), "time=0", 0)])
def test_fail_above(diff, base, new, limit, status):
    table = diff({"work": base}, {"work": new}, "--fail-above", limit, status=status).stdout
    assert ("Failed: work: " in table) == bool(status)


def test_a_single_run_marks_nothing_and_passes_no_regression(diff):
    base, new = {"work": times(1000)}, {"work": times(2000, 2001)}
    table = diff(base, new).stdout
    assert "+100%" in table and "cannot tell noise from change" in table and "slower" not in table
    time = metrics(diff, base["work"], new["work"])["time"]
    assert (time["verdict"], time["low_percent"]) == ("unknown", None)
    assert "run -r" in diff(base, new, "--fail-above", "time=5", status=2).stderr
    diff(base, new, "--fail-above", "time=150")


def test_regions_are_matched_though_lines_and_directories_moved(diff):
    base = {("moved", "old/a.c", 5): times(1), ("init", "old/a.c", 9): times(2),
            ("init", "old/b.c", 9): times(3), ("overload", "old/a.c", 10): times(4),
            ("overload", "old/a.c", 20): times(5), "gone": times(6)}
    new = {("moved", "new/z.c", 50): times(1), ("init", "new/b.c", 1): times(3),
           ("init", "new/a.c", 2): times(2), ("overload", "new/a.c", 20): times(4),
           ("overload", "new/a.c", 30): times(5), ("init", "new/0.c", 9): times(7)}
    document = diff(base, new, "-f", "json").json
    assert [each["metrics"]["time"]["change_percent"] for each in document["regions"]] == [0] * 5
    assert by_name(document["new_regions"])["init"]["sites"] == [{"file": "new/0.c", "line": 9}]
    assert list(by_name(document["vanished_regions"])) == ["gone"]
    assert "New: init (0.c:9)\nVanished: gone\n" in diff(base, new).stdout


def test_a_limit_that_cannot_be_judged_is_an_error(work, diff):
    runs = {"work": faults(1, 1)}
    assert "they share time, calls, page-faults" in \
        diff(runs, runs, "--fail-above", "page-fualts=0", status=2).stderr
    assert "share no region" in \
        diff(runs, {"other": faults(1, 1)}, "--fail-above", "time=5", status=2).stderr
    write_runs(work / "new", runs, events=[Event("page-faults", UNSUPPORTED)])
    assert "not measured in both" in diff(runs, None, "--fail-above", "page-faults=0",
                                          status=2).stderr
    assert "page-faults is left out" in diff(runs, None).stdout


@pytest.mark.parametrize("arguments", [
    ["--fail-above", "time"], ["--fail-above", "time="], ["--fail-above", "=5"],
    ["--fail-above", "time=-1"], ["--fail-above", "time=nan"], ["--fail-above", "time=5x"],
    ["-f", "html"], ["third"]])
def test_usage_errors(diff, arguments):
    runs = {"work": times(1, 1)}
    assert "perfregion diff --help" in diff(runs, runs, *arguments, status=2).stderr


def test_the_warnings_of_a_profile_are_passed_on(work, diff):
    runs = {"work": times(1, 1)}
    write_runs(work / "new", runs, end=None)
    assert "Warning: new: The data of 2 processes is incomplete" in diff(runs, None).stdout


def test_real_runs(work, diff):
    program = work.compile(Path(__file__).parent / "programs/touch.c")
    for name, pages in (("base", 100), ("new", 125)):
        work.run(work.perfregion, "run", "-r", 3, "-e", "page-faults", "-o", name, program, pages)
    document = diff(None, None, "-f", "json", "--fail-above", "page-faults=0", status=1).json
    found = document["regions"][0]["metrics"]["page-faults"]
    assert [found[key] for key in ("base", "new", "new_runs", "low_percent")] == [100, 125, 3, 25]


BEFORE = {"parse": [(1000, 4), (1010, 4), (990, 4)], "emit": times(500, 505, 495)}
AFTER = {"parse": [(1200, 2), (1210, 2), (1190, 2)], "emit": times(501, 506, 496)}


def test_the_table(diff):
    assert diff(BEFORE, AFTER).stdout == """\
perfregion diff: from base (3 runs) to new (3 runs)

Per call          Base      New  Change      95% interval
parse          1.00 us  1.20 us  +20.0%  +17.5% to +22.5%  slower
  page-faults        4        2  -50.0%          no noise  fewer
emit            500 ns   501 ns  +0.20%    -2.0% to +2.5%

1 figure rose and 1 fell, beyond the noise.
"""


def test_markdown_leads_with_what_changed(diff):
    summary, details = diff(BEFORE, AFTER, "-f", "markdown").stdout.split("<details>")
    assert "| parse | time | 1.00 us | 1.20 us | **+20.0%** | +17.5% to +22.5% | **slower** |\n" \
        in summary
    assert "emit" not in summary and "| emit | time |" in details

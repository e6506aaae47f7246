"""Choosing rows: one screen by default, and --flat, --sort, --top, --depth and --open."""
import re
import stat
from pathlib import Path

import pytest

from support.profiles import BUDGETED, Event, Process, server
from support.terminal import run_on_terminal

PLAIN = {"NO_COLOR": 1}


def names(table):
    """The first column of the first table."""
    return [re.split(r"(?<=\w)(?: [*!])?  ", line)[0]
            for line in table.split("\n\n")[1].splitlines()[1:] if not line.startswith("...")]


def many_rows():
    thread = Process(events=[Event(f"event-{index}") for index in range(6)]).thread()
    for outer in range(1, 41):
        parent = thread.node(f"outer{outer}", [10**6 * outer**2])
        for inner in range(1, 21):
            parent.node(f"inner{inner}", [1000 * outer**2 * inner])
    return thread.process


@pytest.mark.parametrize("arguments, shown", [
    (["--flat"], "compress request query parse hash"),
    (["--flat", "--sort", "self"], "compress query parse request hash"),
    (["--flat", "--sort", "CALLS", "--top", "1"], "hash"),
    (["--flat", "--sort", "name"], "compress hash parse query request"),
    (["--sort", "page-faults", "--depth", "2"], "compress hash request parse query"),
    (["--depth", "1"], "compress request"),
    (["--top", "3"], "compress request query"),
    (["--sort", "calls", "--top", "3"], "request parse hash")])
def test_options_choose_rows(report, arguments, shown):
    assert [name.split()[-1] for name in names(report.add(server()).text(*arguments))] == \
        shown.split()


def test_top_says_how_many_rows_are_left_out(report):
    assert "\n... 3 more rows: see 'perfregion report --top 0'\n" in \
        report.add(server()).text("--flat", "--top", "2")
    report.directory.rename(report.work / "elsewhere")
    assert "'perfregion report --top 0 elsewhere'" in report.text("--top", "2", "elsewhere")


def test_a_self_time_too_rough_to_show_keeps_its_rank(report):
    process = Process(flags=BUDGETED)
    thread = process.thread()
    thread.node("rough", {1000: 8000}, weight=8, self_variance=4e6**2)
    thread.node("light", [10**6])
    cells = report.add(process).cells("--flat", "--sort", "self")
    assert [(name, row["Self"]) for name, row in cells.items()] == \
        [("rough", "?"), ("light", "1.00 ms")]


def test_csv_and_groups_sort_too(report):
    report.add(server())
    assert [row["region"] for row in report.csv("--sort", "p99", "--top", "2")] == \
        ["compress", "request"]
    assert [row["region"] for row in report.csv("--by", "thread", "--sort=calls", "--top=1")] == \
        ["hash", "hash"]


@pytest.mark.parametrize("arguments, words", [
    (["--sort", "cycles"], "no column 'cycles' to sort by; this profile has name, Calls, Total"),
    (["--top", "-1"], "a number of rows"), (["--depth", "0"], "from 1 up"),
    (["-f", "json", "--top", "3"], "-f json does not take --top"),
    (["-f", "csv", "--depth", "3"], "-f csv does not take --depth"),
    (["--flat", "--depth", "3"], "no tree"), (["-f", "csv", "--open"], "does not take --open")])
def test_options_that_make_no_sense(report, arguments, words):
    assert words in report.add(server()).run(*arguments, status=2).stderr


def test_a_terminal_gets_one_screen_and_a_pipe_every_row(report):
    work = report.add(many_rows()).work
    table = run_on_terminal(work, "report", columns=80, env=PLAIN)
    assert len(table.splitlines()) < 60 and max(map(len, table.splitlines())) <= 80
    assert names(table)[:2] == ["outer40", "├─ inner20"]
    assert "... 810 more rows, 6 more columns: see 'perfregion report --top 0'" in table
    assert len(names(report.text())) == 840 and "more row" not in report.text()
    assert len(names(run_on_terminal(work, "report", "--top", "0", env=PLAIN))) == 840


def test_a_long_chain_of_wrappers_is_folded(report):
    parent = thread = Process().thread()
    for depth in range(300):
        parent = parent.node(f"level{depth}", [10**9 - 100 * depth])
    parent.node("left", [6 * 10**8])
    parent.node("right", [3 * 10**8])
    table = run_on_terminal(report.add(thread.process).work, "report", env=PLAIN)
    assert names(table)[:5] == ["level0", "└─ (298 levels)", "   └─ level299", "      ├─ left",
                                "      └─ right"]
    assert "298 more rows" in table


def test_run_prints_one_screen(work):
    program = work.compile(Path(__file__).parents[1] / "sampling/programs/named.c", "-D_GNU_SOURCE")
    table = work.run(work.perfregion, "run", program, 0, *range(200)).stderr
    assert len(table.splitlines()) < 64 and "... 150 more rows" in table


@pytest.fixture
def opener(report):
    """The environment of a desktop whose xdg-open prints what it is given."""
    (report.add(server()).work / "xdg-open").write_text('#!/bin/sh\necho "$@"; exit $STATUS\n')
    (report.work / "xdg-open").chmod(0o755)
    return {"PATH": report.work.path, "TMPDIR": report.work.path}


def test_open_shows_a_private_page(report, opener):
    page = Path(report.text("--open", env=opener).strip())
    assert page.read_text() == report.text("-f", "html")
    assert (page.parent, page.suffix) == (report.work.path, ".html")
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert report.text("--open", "-o", "-x.html", env=opener) == f"{report.work / '-x.html'}\n"


@pytest.mark.parametrize("change", [{"STATUS": 3}, {"PATH": "/nowhere"}])
def test_without_a_browser_the_page_is_named(report, opener, change):
    error = report.run("--open", env={**opener, **change}, status=2).stderr
    assert "<html" in Path(re.search("open (/.*) yourself", error)[1]).read_text()


def test_the_memory_limit_can_be_changed(report):
    report.add(many_rows())
    error = report.run(env={"PERFREGION_REPORT_MEMORY": "1M"}, status=2).stderr
    assert "more than the 1 MiB" in error and "PERFREGION_REPORT_MEMORY=" in error
    for size in ("4G", "1.5 GiB", "500mb"):
        assert report.text(env={"PERFREGION_REPORT_MEMORY": size}) == report.text()
    for size in ("4", "-1G", "G", "4Gx"):
        assert "a size such as" in report.run(env={"PERFREGION_REPORT_MEMORY": size},
                                              status=2).stderr

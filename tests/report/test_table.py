"""How the table looks, on a terminal and off it."""
import re
import unicodedata

import pytest

from support.profiles import Launch, Process, server
from support.terminal import run_on_terminal

TABLE = """\
perfregion: ./server --port 80, 2.50 s, 2 threads

Region         Calls    Total  Share     Self      p50      p99      Max
compress           2  2.00 s   80.5%  2.00 s   1.00 s   1.00 s   1.00 s
└─ hash *      1,000  50.0 us   0.0%  50.0 us    50 ns    50 ns    50 ns
request          100   486 ms  19.5%   136 ms  4.03 ms  4.03 ms  90.0 ms
├─ query         100   200 ms   8.0%   200 ms  2.00 ms  2.00 ms  2.00 ms
└─ parse         100   150 ms   6.0%   148 ms  1.50 ms  1.50 ms  1.50 ms
   └─ hash *  30,000  1.50 ms   0.1%  1.50 ms    50 ns    50 ns    50 ns

Summed over all their parents
hash *        31,000  1.55 ms   0.1%  1.55 ms    50 ns    50 ns    50 ns

Region        task-clock  page-faults
compress         1.99 s          123k
└─ hash *        45.0 us            0
request           479 ms        1,500
├─ query          199 ms          250
└─ parse          148 ms        1,200
   └─ hash *     1.40 ms            0

Summed over all their parents
hash *           1.45 ms            0

Measuring one region costs 20 ns. Share, Self and CPU time leave that out.
* Too short to trust: measuring costs over a tenth of each call.
Note: Not counted: cycles (no PMU).
"""


def width(line):
    return sum(0 if unicodedata.combining(character) else
               2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in line)


def test_the_whole_table(report):
    report.add(server(), Launch("./server --port 80", wall_ns=2_500_000_000))
    assert report.text(env={"COLUMNS": 80}) == TABLE


def test_plain_ascii_outside_a_utf8_locale(report):
    table = report.add(server()).text(env={"LC_ALL": "C"})
    assert table.isascii() and "\n`- parse " in table and "\n   `- hash *" in table


def test_by_thread_heads_each_thread(report):
    sections = report.add(server()).text("--by", "thread").split("\n\n")[2:4]
    assert [[line.split("  ")[0] for line in section.splitlines()[:2]] for section in sections] == [
        ["main (tid 100)", "request"], ["worker (tid 101)", "compress"]]


@pytest.mark.parametrize("ns, shown", [
    (999, "999 ns"), (1000, "1.00 us"), (9996, "10.0 us"), (999_499, "999 us"),
    (999_500, "1.00 ms"), (59 * 10**9, "59.0 s"), (10**13, "10000 s")])
def test_human_units(report, ns, shown):
    thread = Process().thread()
    thread.node("work", [ns])
    assert report.add(thread.process).cells()["work"]["Total"] == shown


def test_wide_characters_line_up(report):
    thread = Process().thread()
    for name in ("plain", "解析する", "cafe\u0301", "⌚ watch"):
        thread.node(name, [1000])
    lines = report.add(thread.process).text().split("\n\n")[1].splitlines()
    assert len(lines) == 5 and len(set(map(width, lines))) == 1


@pytest.mark.parametrize("columns", [40, 60, 80, 132])
def test_it_fits_the_terminal_and_loses_no_column(report, columns):
    process = server()
    process.thread().node("head::" + "长middle::" * 30 + "tail", [1000])
    table = run_on_terminal(report.add(process).work, "report", columns=columns,
                            env={"NO_COLOR": 1})
    assert max(map(width, table.splitlines())) <= columns
    assert re.search("^head.*….*tail ", table, re.MULTILINE)
    assert {"Calls", "Total", "Self", "p50", "p99", "Max", "task-clock", "page-faults"} <= \
        set(table.split())


def test_nothing_is_cut_in_a_pipe(report):
    thread = Process().thread()
    thread.node("n" * 1024, [1000])
    assert list(report.add(thread.process).cells()) == ["n" * 1024]


def test_colour_only_on_a_willing_terminal(report):
    work = report.add(server()).work
    coloured = run_on_terminal(work, "report", env={"TERM": "xterm"})
    plain = run_on_terminal(work, "report", env={"TERM": "xterm", "NO_COLOR": 1})
    assert "\033[1mRegion" in coloured
    assert re.sub("\033\\[\\d+m", "", coloured) == plain
    assert "\033" not in run_on_terminal(work, "report", env={"TERM": "dumb"})
    assert "\033" not in report.text(env={"TERM": "xterm"})

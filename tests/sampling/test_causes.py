"""From a region to its hottest lines, and to what it waited for."""
import json
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from support.compilers import SOURCE
from support.gate import eventually
from support.needs import need
from support.service import Attached, Running
from support.workspace import by_name

PROGRAM = SOURCE / "tests/sampling/programs/causes.cc"
MS = 1_000_000


def line_of(comment, source=PROGRAM):
    return 1 + next(number for number, text in enumerate(source.read_text().splitlines())
                    if f"/* {comment} */" in text)


def build(work, *flags, source=PROGRAM, output="causes"):
    return work.compile(source, "-std=c++17", *flags, output=output)


def report_text(work, *words):
    return work.run(work.perfregion, "report", *words).stdout


@pytest.fixture(scope="module")
def program(module_work):
    return build(module_work)


def shares(region):
    return {line["line"]: 100 * line["samples"] / region["samples"] for line in region["lines"]}


def test_lines_go_through_inlining_and_libraries(each_user):
    """From a copy of the source, since the checkout may be closed to that user."""
    source = Path(shutil.copy(PROGRAM, each_user.path))
    each_user.run(each_user.perfregion, "run", "--sample", build(each_user, source=source), "lines")
    regions = by_name(each_user.report()["regions"])
    outer, inner = shares(regions["outer"]), shares(regions["inner"])
    assert {line["file"] for line in regions["outer"]["lines"]} == {str(source)}
    assert inner[line_of("own")] + inner[line_of("sorts")] > 97 and inner[line_of("sorts")] > 3
    assert 1.5 < outer[line_of("own")] / outer[line_of("<b>inlined</b>")] < 2.7
    table = report_text(each_user, "--lines")
    assert re.search(rf"^ +[\d.]+%  causes.cc:{line_of('sorts')} +lines +std::sort\(", table, re.M)
    assert re.search(r"  inlined +SPIN.*<b>inlined</b>", table)
    assert "SPIN(" not in report_text(each_user, "-f", "html")
    page = report_text(each_user, "-f", "html", "--lines")
    assert "SPIN(" in page and "<b>inlined" not in page


def test_a_perf_that_watches_the_same_program_is_unharmed(work):
    """perf aborts on a mapping that is mislabelled as having a build id. That takes the kernel to
    serve our event before perf's, which it does in about two runs of five."""
    for _ in range(8):
        work.run(need("perf", "linux-perf"), "record", "-qNB", "--no-bpf-event",
                 "-e", "cpu-clock:u", "-o", "perf.data", work.perfregion, "run", "--sample", "true")
        assert re.search(r"MMAP2 .*/true$", work.run("perf", "report", "-Di", "perf.data").stdout,
                         re.M)


def test_lines_agree_with_perf(work, program):
    """Both sample the same run."""
    work.run(need("perf", "linux-perf"), "record", "-q", "-e", "cpu-clock:u", "-F", 2999, "-N",
             "-o", "perf.data", work.perfregion, "run", "--sample=2999", program, "lines")
    theirs = work.run("perf", "script", "--comm", "causes", "--symbols", "lines", "-F",
                      "ip,sym,srcline").stdout
    counts = Counter(map(int, re.findall(r"^ +causes.cc:(\d+)", theirs, re.M)))
    ours = shares(by_name(work.report()["regions"])["outer"])
    own, inlined = line_of("own"), line_of("<b>inlined</b>")
    assert 100 * ours[own] / (ours[own] + ours[inlined]) == \
        pytest.approx(100 * counts[own] / (counts[own] + counts[inlined]), abs=3)


@pytest.mark.parametrize("when", ["before the run", "after it"])
def test_no_wrong_text_is_shown(work, when):
    source = Path(shutil.copy(PROGRAM, work.path))
    program = build(work, source=source)
    if when == "before the run":
        time.sleep(0.02)
        source.write_text("// more\n" + source.read_text())
    work.run(work.perfregion, "run", "--sample", program, "lines")
    if when == "after it":
        source.write_text(source.read_text())
        assert "SPIN(" in report_text(work, "--lines"), "the same text in a newer file"
        source.write_text("// more\n" + source.read_text())
    for _ in range(2):
        table = report_text(work, "--lines")
        assert re.search(rf"causes.cc:{line_of('own')} +lines *$", table, re.M)
        assert "changed since the build" in table
        source.write_bytes(b"\0binary\n" * 99)


def test_a_comparison_names_the_line_though_it_has_moved(work):
    source = Path(shutil.copy(PROGRAM, work.path))
    work.run(work.perfregion, "run", "-o", "base", "--sample", build(work, source=source), "lines")
    source.write_text("\n\n" + source.read_text())
    work.run(work.perfregion, "run", "-o", "new", "--sample",
             build(work, "-DEXTRA=3", source=source), "lines")
    first = json.loads(work.run(work.perfregion, "diff", "-f", "json", "base", "new").stdout)[
        "lines"][0]
    assert (first["base_line"], first["new_line"]) == (line_of("own"), line_of("own") + 2)
    assert first["new_ns"] > 1.5 * first["base_ns"]
    assert f"Line: causes.cc:{line_of('own') + 2} (was {line_of('own')}) in lines" in \
        work.run(work.perfregion, "diff", "base", "new").stdout


def test_what_is_missing_is_named(work, program):
    work.run(work.perfregion, "run", program, "lines")
    assert "run --sample'" in report_text(work, "--lines").replace("\n", " ")
    work.run("strip", "--strip-debug", program, "-o", "bare")
    work.run(work.perfregion, "run", "--sample", "./bare", "lines")
    assert "with -g" in report_text(work, "--lines")
    assert "--sample-waits" in report_text(work, "--waits")


def functions_in(stack):
    return [frame["function"] for frame in stack]


def test_each_slow_call_has_its_wait_and_the_holder(each_user, program):
    printed = each_user.run(each_user.perfregion, "run", "--sample-waits", program, "waits").stdout
    numbers = {name: int(number) for name, number in re.findall(r"(\w+) (\d+)", printed)}
    request = by_name(each_user.report()["regions"])["request"]
    waits = {call["tag"]: call["waits"][0] for call in request["slowest"]}
    assert {tag: (wait["kind"], wait["on"]) for tag, wait in waits.items()} == {
        "mutex": ("lock", "table_lock"), "busy": ("lock", "table_lock"),
        "rwlock": ("lock", "store::index_lock"), "readers": ("lock", "store::index_lock"),
        "condition": ("condition", "store::ready"), "join": ("join", None), "pipe": ("io", "pipe"),
        "socket": ("io", f"tcp to 127.0.0.1:{numbers['port']}")}
    for call in request["slowest"]:
        assert call["ns"] / 2 < call["waits"][0]["ns"] <= call["ns"]
    for tag, wait in waits.items():
        holder = wait["holder"]
        assert bool(holder) == (tag in ("mutex", "busy", "rwlock", "join"))
        if holder:
            assert (holder["tid"], holder["region"], holder["tag"]) == \
                (numbers[tag], "checkpoint", tag)
            assert ("compute" if tag == "busy" else "flush") in functions_in(holder["stack"])
    assert sum(wait["ns"] for wait in request["waits"]) == \
        pytest.approx(request["total_ns"], rel=0.2)
    words = (rf"ms  waiting for table_lock at causes.cc:{line_of('locks')}\n +held by thread "
             rf"{numbers['mutex']} in checkpoint \(mutex\), in usleep at "
             rf"causes.cc:{line_of('flushes')}\n")
    assert re.search(r"\n  mutex .*\n.*" + words, report_text(each_user, "--slowest"))
    assert re.search(words, report_text(each_user, "--waits"))


def test_any_holder_has_its_tag_and_region_whatever_the_report_selects(work, program):
    work.run(work.perfregion, "run", "--sample-waits", program, "ordinary_holder")
    for selection in ([], ["--region", "request"]):
        assert re.search(r"held by thread \d+ in step \(ordinary\), in usleep",
                         report_text(work, "--waits", *selection))


def test_a_holder_that_has_died_is_unknown(work, program):
    work.run(work.perfregion, "run", "--sample-waits", program, "dead_holder")
    wait = work.report()["regions"][0]["waits"][0]
    assert (wait["kind"], wait["on"], wait["holder"]) == ("lock", "table_lock", None)
    assert "its holder is unknown" in report_text(work, "--waits")


def is_locked_out(tid):
    return "futex" in Path(f"/proc/{tid}/wchan").read_text()


def test_threads_that_were_stuck_before_attaching(each_user, program):
    service = Running()
    service.process = each_user.start(program, "deadlock", stdin=subprocess.PIPE)
    with service:
        one, other = (int(service.process.stdout.readline()) for _ in range(2))
        eventually(lambda: is_locked_out(one) and is_locked_out(other))
        time.sleep(0.05)
        with Attached(each_user, service.process.pid, "run", "--sample-waits", "--for",
                      "200ms") as launcher:
            assert "6 threads slept" in launcher.wait().stderr
    stuck = {wait["tid"]: wait for wait in each_user.report()["stuck"]}
    assert (stuck[one]["holder"]["tid"], stuck[other]["holder"]["tid"]) == (other, one)
    assert {stuck[one]["on"], stuck[other]["on"]} == {"store::first", "store::second"}
    assert stuck[one]["ns"] >= 200 * MS and "lock_both" in functions_in(stuck[one]["stack"])
    table = " ".join(report_text(each_user, "--waits").split())
    assert "3 threads (" in table and table.count("Deadlock: ") == 1
    assert f"at causes.cc:{line_of('deadlocks')}, held by thread {one}" in table

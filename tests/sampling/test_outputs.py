"""The flame graph, folded stacks and pprof, as independent readers see them."""
import os
import re
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.browser import BROWSERS, open_browser
from support.profiles import SAMPLED, Process
from support.samples import write_sampled
from support.sampling import (build, check_xml, folded, notes, pprof, pprof_tags, protoc_decode,
                              sample)
from support.terminal import terminal

HOSTILE = {b'a"b\'c\\d': 'a"b\'c\\d', b"new\nline": "new\\nline", b"semi;colon": "semi;colon",
           b"<script>&]]>": "<script>&]]>", b"../=x": "../=x", b"\x1b[31mred": "\\x1b[31mred",
           b"cut\xe2\x82": "cut\ufffd\ufffd"}


def write(work, kind, *arguments):
    path = work / {"flamegraph": "graph.svg", "pprof": "profile.pb"}[kind]
    work.run(work.perfregion, "report", "-f", kind, "-o", path, *arguments)
    return path


def frame_names(path):
    return {title.text.split("\n")[0] for title in ElementTree.parse(path).iterfind(".//{*}title")}


@pytest.fixture(scope="module")
def shares(module_work):
    sample(module_work, build(module_work, "shares.c"))
    return module_work


@pytest.fixture(scope="module", params=BROWSERS)
def page(request):
    with open_browser(request.param) as opened:
        yield opened


def frame(name):
    return f'xpath=//*[@class][*[local-name()="title"][starts-with(., "{name}\n")]]'


def width_of(page, name):
    """Without the outline, which Firefox counts in a client rectangle."""
    return page.evaluate(f"""[...document.querySelectorAll(".fg-frame")]
        .filter(group => group.firstChild.textContent.startsWith("{name}\\n"))
        .map(group => group.querySelector("rect"))
        .map(rect => rect.getClientRects().length && rect.getBBox().width)[0]""")


def test_flame_graph_zooms_searches_and_describes(shares, page):
    path, stacks = write(shares, "flamegraph"), folded(shares)
    check_xml(shares, path)
    page.open(path)
    whole = width_of(page, "all")
    assert width_of(page, "one_quarter") / whole == \
        pytest.approx(stacks.share("one_quarter"), abs=0.002)

    page.hover(frame("one_quarter"))
    assert f"{stacks.through('one_quarter')} samples" in page.texts(".fg-details")[0]
    page.click(frame("one_quarter"))
    assert width_of(page, "one_quarter") == pytest.approx(whole)
    assert width_of(page, "three_quarters") == 0
    page.click(".fg-reset")
    assert width_of(page, "one_quarter") < whole / 3

    page.call("keyboard.press", "/")
    page.call("keyboard.type", "QUARTERS?$")
    assert {text.split("\n")[0] for text in page.texts(".fg-match title")} == \
        {"one_quarter", "three_quarters"}
    matched = stacks.share("one_quarter") + stacks.share("three_quarters")
    assert float(page.texts(".fg-matched")[0].split("%")[0]) == \
        pytest.approx(100 * matched, abs=0.06)
    page.call("keyboard.press", "Escape")
    assert page.texts(".fg-match") == []


def test_long_names_in_labels_and_searches(work, page):
    names = ["space::Box<std::pair<int, long>>::operator<<", "space::" + "long_name" * 9,
             "a::b::operator<", "naïve::größe" * 3]
    process = Process(flags=SAMPLED)
    thread = process.thread()
    (work / "perfregion.data").mkdir()
    write_sampled(work / "perfregion.data", process,
                  [(thread.node(name, [8 * 10**6]), 8, "main") for name in (*names, *"abcdefgh")])
    page.open(write(work, "flamegraph"))
    written = page.texts(".fg-frame text")
    page.click(frame("all"))
    assert page.texts(".fg-frame text") == written
    assert {"operator<<", "b::operator<"} <= set(written)
    assert any(re.fullmatch("long_name.*…", label) for label in written)

    for query, found in (("long", names[1]), ("pair", names[0])):
        page.fill("input", query)
        assert [text.split("\n")[0] for text in page.texts(".fg-match title")] == [found]


def test_pprof_has_counts_labels_and_mappings(shares):
    path, stacks = write(shares, "pprof"), folded(shares)
    assert "period: 1000000" in protoc_decode(shares, path)
    top = pprof(shares, "-sample_index=samples", "-top", "-cum", path)
    assert top.startswith("File: shares\n")
    assert re.search(rf" {stacks.through('three_quarters')} +\S+% +three_quarters\n", top)
    assert f"of {stacks.total()}ms total" in pprof(shares, "-top", "-unit=ms", path)

    tags, thread = pprof_tags(shares, path), shares.report()["threads"][0]
    assert tags["region"]["work"] == stacks.under("work").total()
    assert tags["region"]["outer;inner"] == stacks.under("outer", "inner").total()
    assert tags["thread"] == {"shares": stacks.total()}
    assert tags["tid"] == {str(thread["tid"]): stacks.total()}

    build_id = re.search(r"Build ID: (\w+)", shares.run("readelf", "-n", "shares").stdout)[1]
    assert f"{shares / 'shares'} {build_id}" in pprof(shares, "-raw", path)
    assert re.search(r"\dms +\d+: +burn_ms\(10\)", pprof(shares, "-list=one_quarter", path))


def test_region_narrows_every_output(shares):
    inner = folded(shares).under("outer", "inner")
    narrowed = folded(shares, "--region", "inn*")
    assert narrowed.under("inner") == inner
    assert narrowed.total() == inner.total()
    assert not {"work", "outer"} & frame_names(write(shares, "flamegraph", "--region", "inn*"))
    assert pprof_tags(shares, write(shares, "pprof", "--region", "inn*"))["region"] == \
        {"inner": inner.total()}


@pytest.mark.sanitizable
def test_hostile_names_stay_text(work):
    program = build(work, "named.c", output=os.fsdecode(b"a;<b>\n\xff&"))
    sample(work, program, 8, *map(os.fsdecode, HOSTILE))
    in_folded = {name.replace(";", ":") for name in HOSTILE.values()}
    assert {frames[0] for frames in folded(work)} == in_folded
    assert folded(work).share("main") > 0.9

    check_xml(work, write(work, "flamegraph"))
    assert set(HOSTILE.values()) <= frame_names(work / "graph.svg")
    protoc_decode(work, write(work, "pprof"))


def test_hostile_names_in_pprof_and_the_browser(work, page):
    sample(work, build(work, "named.c"), 8, *map(os.fsdecode, HOSTILE))
    assert set(pprof_tags(work, write(work, "pprof"))["region"]) == \
        {name.replace(";", ":") for name in HOSTILE.values()}
    page.open(write(work, "flamegraph"))
    page.click(frame("<script>&]]>"))
    assert "<script>&]]>" in page.texts(".fg-frame text")


def test_no_samples_gives_valid_empty_outputs(work, page):
    assert "No samples were taken" in sample(work, build(work, "named.c"), 0, "r", hz=2).stderr
    assert "no-samples" in notes(work.report())
    assert folded(work).total() == 0
    check_xml(work, write(work, "flamegraph"))
    page.open(work / "graph.svg")
    assert page.texts(".fg-summary") == ["No samples were taken."]
    protoc_decode(work, write(work, "pprof"))
    assert "cpu/nanoseconds" in pprof(work, "-raw", "profile.pb")


def test_sampling_a_program_with_no_region(work):
    sample(work, "true")
    assert set(notes(work.report())) == {"empty"}


def test_unwinding_shows_progress_on_a_terminal(work):
    sample(work, build(work, "named.c"), 20, "region", mode="environment")
    os.mkfifo(work / "output")
    with terminal() as (screen, read_screen):
        with work.start(work.perfregion, "report", "-f", "folded", "-o", "output",
                        stderr=screen) as report:
            # It sleeps only to wait for the FIFO's reader, which makes it a long report.
            while Path(f"/proc/{report.pid}/stat").read_text().split()[2] not in "SZ":
                time.sleep(0.01)
            time.sleep(0.4)
            assert "main" in (work / "output").read_text()
        shown = read_screen()
    assert "Unwinding [" in shown and shown.endswith("\r\033[K")

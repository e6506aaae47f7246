"""Where regions stand in a flame graph, and the graph in a browser."""
import math
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.browser import open_browser
from support.compilers import default_compiler
from support.profiles import SAMPLED, Process
from support.samples import write_sampled
from support.sampling import folded, sample


def chains(report):
    """The samples of each frame, by the names from the root up to it."""
    found, names = {}, []
    for group in ElementTree.fromstring(report.text("-f", "flamegraph")).iterfind("{*}g[@data-at]"):
        _, count, depth = map(int, group.get("data-at").split())
        names[depth:] = [group.find("{*}title").text.split("\n")[0]]
        found[";".join(names[1:])] = count
    return found


@pytest.mark.parametrize("family", ["gcc", "clang"])
def test_a_nested_region_stands_where_it_was_entered(report, family):
    program = report.work.compile(Path(__file__).parent / "programs/nested.cc",
                                  compiler=default_compiler(family))
    sample(report.work, program)
    found = chains(report)
    assert sum(chain.endswith(";main") for chain in found) == 1
    ends = {chain.partition(";main;")[2] for chain in found}
    assert {"shop::serve;shop::route;shop::Cart::total;sum;spin", "shop::serve;spin"} <= ends
    assert "shop::serve;by hand;spin" in ends
    assert folded(report.work).under("request", "shop::Cart::total", "sum").share("main") == 1


def test_a_function_in_a_nested_region_may_also_run_outside_it(report):
    thread = Process(flags=SAMPLED).thread()
    outer = thread.node("outer", [2000])
    inner = outer.node("inner", [1000])
    write_sampled(report.directory, thread.process, [
        (outer, 3, "_start;main;a::function<int>;work"),
        (inner, 5, "_start;main;a::function<int>;work")])
    assert {chain: count for chain, count in chains(report).items() if chain.endswith("work")} == {
        "outer;_start;main;a::function<int>;work": 3,
        "outer;_start;main;a::function<int>;inner;work": 5}


@pytest.fixture
def show_graph(report, page):
    def open_graph(*stacks):
        node = Process(flags=SAMPLED).thread().node("region", [1000])
        write_sampled(report.directory, node.thread.process, [(node, *each) for each in stacks])
        report.run("-f", "flamegraph", "-o", "graph.svg")
        page.open(report.work / "graph.svg")
    return open_graph


def test_very_deep_stacks_are_shortened_and_open_on_their_root(show_graph, report, page):
    show_graph((500, "main;wide"), (3, "main;" + "even;odd;" * 500 + "leaf"),
               (1, ";".join(f"f{depth}" for depth in range(1000))))
    found = chains(report)
    assert found["region;main;even;odd;leaf"] == 3
    deepest = max(found, key=len).split(";")
    assert len(deepest) == 128 and deepest[-1] == "f999" and "[frames left out]" in deepest
    assert any("In 4 samples too deep to draw" in note for note in page.texts(".fg-note"))
    assert page.evaluate("document.querySelector('.fg-frame').getBoundingClientRect().top") < 200
    assert max(map(len, folded(report.work))) == 1003


def test_keys_move_and_zoom_and_percentages_follow(show_graph, page):
    show_graph((60, "main;big"), (30, "main;small;x"), (10, "main;small;y"))
    for key in ("Tab", "Tab", "ArrowUp", "ArrowUp", "ArrowUp"):
        page.call("keyboard.press", key)
    assert page.texts(".fg-details") == ["big: 60.0%, 60 samples"]
    for key in ("ArrowRight", "Enter", "ArrowUp"):
        page.call("keyboard.press", key)
    assert page.texts(".fg-details") == ["x: 75.0% of the zoom, 30.0% of all, 30 samples"]
    page.fill("input", " ^y ")
    assert page.texts(".fg-matched") == ["25.0% of the zoom match"]
    page.call("keyboard.press", "Escape")
    assert "big" in page.texts(".fg-frame:not(.fg-hidden) text")


def test_dark_mode(show_graph, page):
    show_graph((1, "main"))

    def channels(shown, part):
        fill = shown.evaluate(f"getComputedStyle(document.querySelector('{part}')).fill")
        return [int(value) for value in fill[4:-1].split(",")]

    def are_bright(shown):
        return [channels(shown, part)[0] > 128 for part in (".fg-page", ".fg-title")]

    assert are_bright(page) == [True, False]
    with open_browser(page.browser, "dark") as dark:
        dark.goto(page.url())
        assert are_bright(dark) == [False, True]
        for shown in (page, dark):
            shown.fill(".fg-search input", "main")
            match, root = (channels(shown, f"{part} rect") for part in (".fg-match", ".fg-frame"))
            assert math.dist(match, root) > 100, "a match must not look like a grey frame"

"""Nothing in the page is cut off, shrunk or covered, however wide the window is."""
import pytest

from support.compilers import SOURCE
from support.profiles import SAMPLED, Event, Process, server
from support.samples import write_sampled


def boxes(page, selector):
    return page.evaluate(f"""[...document.querySelectorAll("{selector}")]
        .map(element => element.getBoundingClientRect().toJSON())""")


def in_sight(page, selector):
    found = boxes(page, selector)
    return found and all(0 <= box["left"] and box["right"] <= 400 for box in found)


def overlap(a, b):
    return (a["left"] < b["right"] and b["left"] < a["right"] and
            a["top"] < b["bottom"] and b["top"] < a["bottom"])


def many_counters():
    events = [Event(f"a-counter-{index}") for index in range(8)]
    thread = Process(events=events).thread()
    thread.node("work", {1000: 12345, 10**9: 1}, slots=[1] * len(events))
    return thread.process


@pytest.fixture(scope="module")
def waits(module_work):
    work = module_work
    program = work.compile(SOURCE / "tests/sampling/programs/causes.cc", "-std=c++17")
    work.run(work.perfregion, "run", "--sample-waits", program, "waits")
    work.run(work.perfregion, "report", "--lines", "-o", "page.html")
    return work / "page.html"


@pytest.mark.parametrize("command", ["report new", "diff base new"])
def test_the_whole_graph_fits_a_narrow_window(work, page, narrow, command):
    for name, scans in (("base", 200), ("new", 900)):
        (work / name).mkdir()
        process = server(SAMPLED)
        request, _, _, query = process.threads[0].nodes
        write_sampled(work / name, process,
                      [(request, 900, "main;reply"), (query, scans, "main;scan")])
    written = work.run(work.perfregion, *command.split(), "-f", "html")
    (work / "page.html").write_text(written.stdout)
    page.open(work / "page.html")
    page.click(".fg-frame:has(text:text-is('scan'))")
    page.fill(".fg-search input", "scan")
    for part in ("frame:not(.fg-hidden)", "search input", "summary", "matched", "reset", "details"):
        assert in_sight(page, f".fg-{part}"), part
    assert page.texts(".fg-details")[0].startswith("scan: ")
    page.click(".fg-reset")
    assert "reply" in page.texts(".fg-frame:not(.fg-hidden) text")


def test_pictures_keep_their_lettering_when_the_window_changes(waits, page):
    page.open(waits)
    for width in (400, 1000, 1280):
        page.resize(width)
        scales = page.evaluate("[...document.querySelectorAll('svg')].map(e => e.getScreenCTM().a)")
        assert scales == pytest.approx([1, 1, 1], abs=0.02)


def test_source_lines_and_waits_can_be_read_in_a_narrow_window(waits, page, narrow):
    page.open(waits)
    page.click("#regions tr:has-text('checkpoint')")
    assert in_sight(page, "#lines code")
    page.click("#regions tr:has-text('request')")
    assert in_sight(page, "#slowest .wait-list")
    assert all(box["width"] > 300 for box in boxes(page, "#slowest .wait-list"))


def test_threads_show_their_time_in_a_narrow_window(show, page, narrow):
    process = server()
    process.thread("connection-pool-100").node("a_space::a_class::a_method", [10**6])
    show(process)
    assert page.evaluate("""[...document.querySelectorAll('#threads .name > *')]
        .every(half => {
          const text = new Range();
          text.selectNodeContents(half);
          return text.getBoundingClientRect().right < half.getBoundingClientRect().right + 1;
        })""")
    assert boxes(page, "#threads table")[0]["right"] <= boxes(page, "#threads")[0]["right"]


def test_a_count_keeps_clear_of_the_axis(show, page, narrow):
    show(many_counters())
    counts = boxes(page, ".histogram .count")
    assert counts and not any(overlap(count, level) for count in counts
                              for level in boxes(page, ".histogram text[text-anchor=end]"))


def test_a_figure_stays_with_its_unit(show, page):
    show(server())
    for width in (*range(300, 420, 20), 1280):
        page.resize(width)
        assert page.evaluate("""(() => {
          const parts = [...document.querySelector('#details > p').childNodes];
          return parts.filter(part => /\\d/.test(part.textContent)).every(part => {
            const range = new Range();
            range.selectNodeContents(part);
            return range.getClientRects().length === 1;
          });
        })()""")


def test_many_figures_leave_no_hole_beside_them(show, page):
    process = many_counters()
    process.thread("other").node("work", [1000])
    show(process)
    (figures,), (threads,) = boxes(page, "#figures"), boxes(page, "#who")
    assert threads["top"] < figures["bottom"] and threads["right"] < figures["left"]


@pytest.mark.parametrize("width", [400, 900])
def test_a_title_that_has_the_focus_is_whole(show, page, narrow, width):
    page.resize(width)
    show(many_counters())
    page.focus("#regions th button")
    steps = len(page.texts("#regions th")) - 1
    for key in ["Tab"] * steps + ["Shift+Tab"] * steps:
        page.call("keyboard.press", key)
        assert page.evaluate("""(() => {
          const title = document.activeElement, {left, right, top} = title.getBoundingClientRect();
          return [left + 2, right - 2].every(x => document.elementFromPoint(x, top + 4) === title);
        })()"""), page.evaluate("document.activeElement.textContent")

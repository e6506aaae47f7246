"""`report -f html`, used in browsers with no network."""
import re
from pathlib import Path

from support.profiles import TOO_DEEP, Launch, Process, server

NAMES = "#regions .name"


def test_the_tree_has_the_tables_numbers(show, page):
    show(server(), Launch("./server --port 80"))
    assert page.texts("h1") == ["./server --port 80"]
    assert page.texts(NAMES) == ["compress", "hash", "request", "query", "parse", "hash"]
    assert dict(zip(page.texts("#regions th"), page.texts("#regions tr:nth-child(3) td"))) == {
        "Region": "▾request", "Calls": "100", "Total": "486 ms", "Share": "19.5%", "Self": "136 ms",
        "p50": "4.03 ms", "p99": "4.03 ms", "Max": "90.0 ms", "task-clock": "479 ms",
        "page-faults": "1,500"}


def test_sorting_keeps_children_under_their_parents(show, page):
    show(server())
    page.click("#regions th:has-text('Calls') button")
    page.click("#regions th:has-text('page-faults') button")
    assert page.texts(NAMES) == ["compress", "hash", "request", "parse", "hash", "query"]
    page.click("#regions th:has-text('page-faults') button")
    assert page.texts(NAMES) == ["request", "query", "parse", "hash", "compress", "hash"]


def test_folding_filtering_and_the_flat_list(show, page):
    show(server())
    page.click("#regions tr:has-text('request') .fold")
    assert page.texts(NAMES) == ["compress", "hash", "request"]
    page.call("keyboard.press", "ArrowRight")
    page.call("keyboard.press", "ArrowDown")
    assert page.texts("#details h3") == ["request › query"]
    page.fill("#filter", "PARS")
    assert page.texts(NAMES) == ["request", "parse", "hash"]
    page.fill("#filter", "hash")
    page.check("#flat")
    assert page.texts("#regions td:nth-child(2)") == ["31,000"]


def test_a_row_shows_its_histogram_and_counters(show, page):
    show(server())
    page.click("#regions tr:has-text('request')")
    assert [title.split(": ")[1] for title in page.texts(".histogram rect")] == ["99", "1"]
    cells = page.texts("#details td")
    assert cells[cells.index("page-faults"):][:3] == ["page-faults", "1,500", "15"]


def test_the_view_of_one_thread(show, page):
    show(server())
    assert page.texts("#threads td")[:4] == ["worker (tid 101)", "compress", "1,002", "2.00 s"]
    page.selectOption("#scope", {"label": "worker (tid 101)"})
    assert page.texts(NAMES) == ["compress", "hash"]


def test_ranks_and_warnings(show, page):
    show(server(rank=0), server(rank=1, ticks_per_ns=0.5, losses={TOO_DEEP: 3}))
    assert page.texts("#ranks td")[:7] == [
        "compress", "2.00 s", "3.00 s", "4.00 s", "+33%", "rank 0", "rank 1"]
    assert page.texts(".notes .warning") == [
        "3 calls were not measured: regions were nested too deeply."]


def test_unknown_times_and_empty_profiles_draw_no_nonsense(show, page):
    show(Launch(loaded=0))
    assert "no process said" in page.innerText("body")
    show(server(ticks=0))
    assert set(page.texts("#regions td:nth-child(3)")) == {"?"}
    assert not {"NaN", "null", "undefined", "false"} & set(page.innerText("body").split())


def test_many_regions_are_drawn_in_parts(show, page):
    thread = Process().thread()
    for index in range(700):
        thread.node(f"r{index}", [1000 + index])
    show(thread.process)
    assert len(page.texts(NAMES)) == 500
    page.click(".more")
    assert len(page.texts(NAMES)) == 700


def test_a_sampled_profile_has_a_working_flame_graph(report, page):
    report.run("-f", "html", "-o", "page.html", Path(__file__).parent / "fixtures/format-1")
    page.open(report.work / "page.html")
    assert page.texts("h2") == ["Regions", "Flame graph", "Threads"]
    rows = re.findall(r'class="fg-frame".*?<rect x="[^"]*" y="(\d+)"',
                      (report.work / "page.html").read_text(), re.S)
    assert int(rows[0]) == min(map(int, rows)), "the root comes first down the page"
    assert "qsort_r" in page.texts(".fg-frame:not(.fg-hidden) text")
    page.click(".fg-frame:has(text:text-is('price'))")
    assert "qsort_r" not in page.texts(".fg-frame:not(.fg-hidden) text")

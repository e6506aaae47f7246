"""The page by keyboard, and its plots, lines and waits."""
from pathlib import Path

from support.compilers import SOURCE
from support.profiles import SAMPLED, Process, server
from support.samples import write_sampled

NAME_IS_IN_SIGHT = """(() => {
  const focused = document.activeElement;
  const box = (focused.querySelector('.name, text') ?? focused).getBoundingClientRect();
  return focused === document.body || (box.left >= 0 && box.left < innerWidth);
})()"""


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def sampled_server(directory, scans=200):
    process = server(SAMPLED)
    request, _, _, query = process.threads[0].nodes
    write_sampled(directory, process, [
        (request, 900, "main;reply"), (query, scans, "main;scan"),
        (query, 70, "main;a_namespace::with::a::long::name::<lambda>")])


def test_whatever_has_the_focus_shows_its_name(report, show, page, narrow):
    sampled_server(report.directory)
    show()
    seen = set()
    for _ in range(30):
        page.call("keyboard.press", "Tab")
        assert page.evaluate(NAME_IS_IN_SIGHT), focused(page)
        seen.add(page.evaluate("document.activeElement.tagName"))
    assert {"TR", "g"} <= seen


def test_the_details_stay_with_what_can_be_seen(show, page):
    process = server()
    process.threads[0].node("light", [5]).node("hash", [1])
    show(process)
    before = page.texts("#details h3")
    page.check("#flat")
    assert page.texts("#details h3") == before
    page.uncheck("#flat")
    page.click("#regions tr:has-text('query')")
    page.click("#regions tr:has-text('request') .fold")
    assert page.texts("#details h3") == page.texts("#regions .chosen .name") == ["request"]


def test_enter_keeps_the_focus_and_threads_sort_by_number(show, page):
    process = Process()
    for index in (1, 2, 10, 100, *range(200, 210)):
        process.thread(f"pool-{index}").node("work", [1000 * index])
    for index in range(1200):
        process.threads[0].node(f"r{index}", [5])
    show(process)
    page.press("#spenders .more", "Enter")
    assert focused(page).startswith("pool-201")
    assert page.texts("#regions .more") == ["Show 500 more of 701"]
    page.press("#regions .more", "Enter")
    assert page.evaluate("document.activeElement.rowIndex") == 501
    assert page.texts("#regions .more") == ["Show 201 more"]
    page.click("#threads th:has-text('Thread') button")
    assert [name.split()[0] for name in page.texts("#threads .link")[:4]] == \
        ["pool-1", "pool-2", "pool-10", "pool-100"]
    page.press("#threads .link:has-text('pool-10 ')", "Enter")
    assert focused(page).startswith("pool-10 ")


def test_a_row_that_the_page_left_out_is_not_denied(report, show, page):
    work = report.work
    work.run(work.perfregion, "run", "-e", "none",
             work.compile(Path(__file__).parent / "programs/crowd.c"), 200, 3000)
    show()
    page.selectOption("#scope", {"index": 1})
    page.fill("#filter", "nowhere")
    assert "a lighter one may" in page.texts("#regions p")[0]


def test_a_narrowed_graph_claims_no_time_and_lambdas_keep_a_label(report, show, page):
    sampled_server(report.directory)
    show()
    assert "<lambda>" in page.texts(".fg-frame text")
    page.click("#regions tr:has-text('query')")
    assert page.texts(".fg-summary") == [
        "270 of 1,170 samples: those in the chosen threads and regions"]


def test_a_name_that_runs_leftwards_stays_in_one_piece(show, page):
    name = "\u05d0\u05d1\u05d2 " * 8 + "\u05ea"
    thread = Process().thread()
    thread.node(name, [100])
    show(thread.process)
    assert page.texts("#regions .name > span") == [name, ""]


def test_the_comparison_has_escape_search_and_back(work, page):
    for name, scans in (("base", 200), ("new", 900)):
        (work / name).mkdir()
        sampled_server(work / name, scans)
    (work / "diff.html").write_text(
        work.run(work.perfregion, "diff", "-f", "html", "base", "new").stdout)
    page.open(work / "diff.html")

    def shown():
        return len(page.texts(".fg-frame:not(.fg-hidden)")), len(page.texts(".fg-match"))

    whole = shown()
    page.click(".fg-frame:has(text:text-is('scan'))")
    zoomed = shown()
    page.call("keyboard.press", "/")
    page.call("keyboard.type", "scan")
    searched = shown()
    assert zoomed[0] < whole[0] and searched == (zoomed[0], 1)
    page.call("keyboard.press", "Escape")
    assert shown() == whole
    for state in (searched, zoomed, whole):
        page.go(-1)
        assert shown() == state


def test_the_plot_shows_a_slow_phase(report, show, page):
    work = report.work
    program = work.compile(Path(__file__).parent / "programs/phases.c", "-D_GNU_SOURCE")
    work.run(work.perfregion, "run", program, "slow_phase")
    show()
    page.click("#regions tr:has-text('step')")
    assert len(page.texts(".plot .stretch")) == len(work.report()["intervals"])
    assert len(page.texts(".plot circle")) == 10
    medians = page.texts("#stretches td:nth-child(4)")
    assert any(text.endswith(" us") for text in medians[:3])
    assert any(text.endswith(" ms") for text in medians)
    assert page.evaluate("document.querySelector('.plot path.p50').getBBox().height") > 40


def test_lines_waits_and_whole_tags(work, page):
    program = work.compile(SOURCE / "tests/sampling/programs/causes.cc", "-std=c++17")
    work.run(work.perfregion, "run", "--sample-waits", program, "waits")
    work.run(work.perfregion, "report", "--lines", "-o", "page.html")
    page.open(work / "page.html")
    page.fill("#filter", "RWLOCK")
    assert sorted(page.texts("#regions .name")) == ["checkpoint", "request"]
    page.click("#regions tr:has-text('request')")
    assert page.texts("#slowest mark") == ["rwlock"]
    assert "for store::index_lock" in page.texts("#slowest tbody:has(mark) .wait-list")[0]
    assert any("for table_lock" in text and "held by thread" in text
               for text in page.texts("#waited li"))
    page.click("#regions tr:has-text('checkpoint')")
    assert "volatile int i" in page.texts("#lines code")[0]
    page.click(".fg-frame:has(text:text-is('compute'))")
    assert "volatile int i" in page.texts("#frame-lines code")[0]


def test_only_a_sliver_of_time_is_left_out_of_the_plots_scale(show, page):
    show(server())

    def highest(*stretches):
        return page.evaluate(f"""(() => {{
          const stretches = {[list(stretch) for stretch in stretches]};
          profile.intervals = stretches.map(([start, ms]) => [1e6 * start, 1e6 * ms, '']);
          const history = stretches.map(([, , calls]) => [calls, 1, 1, 1]);
          const [plot] = historyPlot({{history, marks: []}}, 600);
          return plot.querySelectorAll('text')[2].textContent;
        }})()""")

    assert highest((0, 80, 72), (80, 100, 10), (180, 1, 5)) == "900"
    assert highest((0, 1, 5), (1, 100, 10)) == "100"

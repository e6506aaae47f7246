"""The page as people use it: one state, the table's own figures, small screens, large profiles."""
import random
from pathlib import Path

import pytest

from support.profiles import NANOSECONDS, SAMPLED, TIMED, Event, Launch, Process, server
from support.samples import write_sampled

NAMES = "#regions .name"


def cells_of(page, table):
    """Each row as a dictionary, by the columns' titles."""
    titles, cells = page.texts(f"{table} th"), page.texts(f"{table} td")
    return [dict(zip(titles, cells[i:i + len(titles)])) for i in range(0, len(cells), len(titles))]


def frames(page):
    return {text.split("\n")[0] for text in page.texts(".fg-frame:not(.fg-hidden) title")}


@pytest.fixture
def sampled(report, show):
    process = server(SAMPLED)
    (request, parse, hashing, query), (compress, _) = (thread.nodes for thread in process.threads)
    write_sampled(report.directory, process, [
        (request, 130, "main;function;reply"), (parse, 148, "main;function;tokenize"),
        (hashing, 2, "main;function;mix"), (query, 200, "main;function;scan"),
        (compress, 1990, "start_thread;function;deflate")])
    show()


def test_back_forward_and_reloading_restore_every_view(sampled, page):
    def seen():
        return (page.inputValue("#scope"), page.inputValue("#filter"), page.isChecked("#flat"),
                page.texts(NAMES), page.texts("#details h3"), page.texts("[aria-sort]"),
                page.texts("#regions .chosen .name"), frames(page))

    states = [seen()]
    for step in (lambda: page.selectOption("#scope", {"label": "main (tid 100)"}),
                 lambda: page.click("#regions th:has-text('Calls') button"),
                 lambda: page.type("#filter", "pars"),
                 lambda: page.click("#regions tr:has-text('hash')"),
                 lambda: page.check("#flat")):
        step()
        states.append(seen())
        assert states[-1] != states[-2]
    page.reload()
    assert seen() == states[-1]
    for state in states[-2::-1]:
        page.go(-1)
        assert seen() == state
    page.go(1)
    assert seen() == states[1]


def test_details_and_graph_follow_the_thread_the_filter_and_the_row(sampled, page):
    leaves = {"reply", "tokenize", "mix", "scan", "deflate"}
    assert frames(page) >= leaves
    page.selectOption("#scope", {"label": "main (tid 100)"})
    assert frames(page) & leaves == leaves - {"deflate"}
    assert page.texts("#details h3") == ["request"] and page.texts("#who") == []
    page.fill("#filter", "parse")
    assert frames(page) & leaves == {"tokenize", "mix"}
    assert page.texts("#details h3") == ["request › parse"]
    assert page.texts(".fg-summary")[0].startswith("150 of 2,470 samples")
    page.click("#regions tr:has-text('hash')")
    assert frames(page) & leaves == {"mix"}
    page.call("keyboard.press", "Escape")
    assert frames(page) & leaves == leaves - {"deflate"} and page.inputValue("#filter") == ""
    page.call("keyboard.press", "/")
    page.call("keyboard.type", "que")
    assert page.inputValue("#filter") == "que"


def test_the_zoom_is_part_of_the_state(sampled, page):
    page.click(".fg-frame:has(text:text-is('scan'))")
    page.reload()
    assert "scan" in frames(page) and "deflate" not in frames(page)
    page.go(-1)
    assert "deflate" in frames(page)


def test_an_address_that_makes_no_sense(sampled, page):
    page.goto(page.url() + "#part=99&row=x&sort=77d&zoom=-1&folded=..&filter=[z-a],*&ranks=")
    assert len(page.texts(NAMES)) == 6 and "deflate" in frames(page)


def test_every_cell_is_the_tables(report, show, page):
    generator = random.Random(1)
    events = [Event("task-clock", flags=NANOSECONDS), Event("cycles", flags=TIMED),
              Event("instructions", flags=TIMED), Event("branches"), Event("branch-misses")]
    for rank in range(3):
        process = Process(events=events, rank=rank, own_ticks=5, ticks_per_ns=2)
        thread = process.thread(missing_events=8 * (rank == 2))
        for index in range(60):
            if generator.random() < 0.7:
                number = generator.choice([1005, 1015, 2675, 9995]) * 10**generator.randrange(7)
                ran = generator.choice([0, 250, 1000, 1000])
                thread.node(f"r{index}", {number: 2}, abandoned=index == 7,
                            slots=[number, number, 1000, ran, 3 * number, 1000, 1000, number, 99])
        thread.node("loop", [300_000]).node("tiny", {30: 5000})
        report.add(process, Launch(rank=rank))
    show()
    table = report.cells()
    assert {row.pop("Region").lstrip("▾"): row for row in cells_of(page, "#regions")} == table
    assert all(any(sign in text for row in table.values() for text in row.values())
               for sign in ">~?") and {"loop !", "tiny *"} <= table.keys()
    ranks = [line.split() for line in report.text().split("\n\n")[2].splitlines()[1:]]
    assert sorted(" ".join(row.values()).split() for row in cells_of(page, "#ranks")) == \
        sorted(ranks)
    for line in page.texts(".legend span")[1:]:
        assert line in report.text()


@pytest.mark.parametrize("text, shown", [
    ("  request ", "request query parse hash"), ("PA*", "request parse hash"),
    ("q?ery, comp[r-s]ess", "compress hash request query"),
    ("*sh", "compress hash request parse hash"),
    ("ars*", ""), ("(", "")])
def test_the_filter_takes_globs_and_keeps_what_is_inside(show, page, text, shown):
    show(server())
    page.fill("#filter", text)
    assert page.texts(NAMES) == shown.split()


def test_lists_sort_and_open(show, page):
    process = Process(rank=0)
    for index in range(15):
        process.thread(f"t{index:02}").node("work", [1000 * (index + 1)] * 2)
    for index in range(100):
        process.threads[0].node(f"r{index}", [300 + index])
    process.threads[1].node("compress", [2000])
    show(process, server(rank=1, ticks_per_ns=10**6))
    page.click("#regions tr:has-text('work')")
    assert len(page.texts("#spenders tbody tr")) == 8
    page.click("#spenders .more")
    assert len(page.texts("#spenders tbody tr")) == 15
    page.click("#threads th:has-text('Calls') button")
    assert [row["Calls"] for row in cells_of(page, "#threads")[:3]] == ["30,300", "1,002", "102"]
    page.click("#ranks th:has-text('Region') button")
    assert page.texts("#ranks .name")[:2] == ["compress", "hash"]
    page.click("#ranks th:has-text('Max over mean') button")
    page.click("#ranks th:has-text('Max over mean') button")
    imbalances = [int(row["Max over mean"][:-1]) for row in cells_of(page, "#ranks")]
    assert imbalances == sorted(imbalances) and imbalances[0] < imbalances[-1]
    page.evaluate("document.getElementById('regions').scrollTop = 900")
    page.click("#regions th:has-text('Self') button")
    assert page.evaluate("document.getElementById('regions').scrollTop") == 0
    page.click("#threads .link:has-text('t03')")
    assert page.texts(NAMES) == ["work"]


def test_the_histogram_says_what_its_axes_and_counts_are(show, page):
    show(server())
    page.click("#regions tr:has-text('request')")
    assert {"calls (square-root scale)", "99", "1"} <= set(page.texts(".histogram text"))
    assert page.texts(".histogram .count") == ["99", "1"]
    assert [row["Calls"] for row in cells_of(page, "#counts")] == ["99", "1"]


def test_working_and_waiting(show, page):
    names = "task-clock", "runqueue-time", "blocked-time"
    thread = Process(events=[Event(name, flags=NANOSECONDS) for name in names]).thread()
    thread.node("work", [10**6], slots=[250_000, 50_000, 700_000])
    show(thread.process)
    assert page.texts("#waits li") == [
        "25.0% on a CPU, 250 us", "5.0% waiting for a CPU, 50.0 us", "70.0% asleep, 700 us"]


def test_the_slowest_calls_have_their_tags(report, show, page):
    work = report.work
    program = work.compile(Path(__file__).parents[1] / "core/programs/requests.c", "-D_GNU_SOURCE")
    work.run(work.perfregion, "run", program, "touches", 3, 300, 30)
    show()
    page.fill("#filter", "touch")
    table = report.text("--slowest", "--region", "touch").splitlines()
    calls = cells_of(page, "#slowest")
    assert {(call["Tag"], call["page-faults"]) for call in calls} == {
        (pages, pages) for pages in ("3", "30", "300")}
    assert [" ".join(call.values()).split() for call in calls] == \
        [line.split() for line in table if line.startswith("  ")]


def test_a_narrow_screen(show, page):
    process = server()
    process.threads[0].nodes[2].node("very::" + "long::" * 40 + "the_end", [10**9])
    show(process)
    page.setViewportSize({"width": 400, "height": 800})
    try:
        page.reload()
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert page.evaluate("""[...document.querySelectorAll('#regions .name')].every(name =>
            name.lastChild.getBoundingClientRect().right <=
            name.closest('td').getBoundingClientRect().right)""")
        assert page.evaluate("""[...document.querySelectorAll('#regions tr:nth-child(2) td')]
            .slice(1).every(cell => {
              cell.scrollIntoView({inline: 'start', block: 'center'});
              const box = cell.getBoundingClientRect();
              return cell.contains(document.elementFromPoint(box.left + 8, box.top + 8));
            })""")
    finally:
        page.setViewportSize({"width": 1280, "height": 800})


@pytest.mark.parametrize("threads, regions, words", [
    (200, 3000, "200 threads or processes, when chosen alone, show only their"),
    (300, 3, "the 44 least busy threads are merged")])
def test_a_large_profile_says_what_was_merged(report, show, page, threads, regions, words):
    work = report.work
    work.run(work.perfregion, "run", "-e", "none",
             work.compile(Path(__file__).parent / "programs/crowd.c"), threads, regions)
    show()
    assert words in page.texts("#merged")[0]
    assert (report.work / "page.html").stat().st_size < 20e6
    assert cells_of(page, "#regions")[0]["Calls"] == str(2 * threads)
    assert sum(int(row["Calls"].replace(",", "")) for row in cells_of(page, "#threads")) == \
        2 * threads * regions

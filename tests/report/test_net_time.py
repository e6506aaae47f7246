"""The cost of measuring is taken out of the figures that rank regions."""
from pathlib import Path

import pytest

from support.profiles import BUDGETED, FIRST_TICK, NANOSECONDS, Event, Process, write_file
from support.workspace import by_name

MS = 10**6


def busy_loop(**options):
    """A loop of 5 ms over 3 million calls of 1 ns, each of which costs 40 ns, and 30 ms of work."""
    events = [Event("task-clock", flags=NANOSECONDS), Event("blocked-time", flags=NANOSECONDS)]
    thread = Process(events=events, overhead_ticks=40, own_ticks=15, **options).thread()
    loop = thread.node("loop", [125 * MS + 15], slots=[125 * MS, MS])
    loop.node("tiny", {16: 3_000_000}, slots=[48 * MS, 0])
    thread.node("real", [30 * MS + 15], slots=[30 * MS, 0])
    return thread.process


def test_json_keeps_raw_fields_and_ranks_by_net_time(report):
    assert [(region["name"], region["total_ns"], region["net_ns"], region["distorted"],
             region["counters"]["task-clock"])
            for region in report.add(busy_loop()).json()["regions"]] == [
        ("real", 30 * MS + 15, 30 * MS, False, 30 * MS),
        ("loop", 125 * MS + 15, 5 * MS, True, 125 * MS),
        ("tiny", 48 * MS, 3 * MS, True, 48 * MS)]


def test_the_table_marks_the_row_and_says_what_to_do(report):
    titles = "Total", "Net", "Share", "Self", "task-clock", "blocked-time"
    assert {name: [cells[title] for title in titles]
            for name, cells in report.add(busy_loop()).cells().items()} == {
        "real": ["30.0 ms", "30.0 ms", "85.7%", "30.0 ms", "30.0 ms", "0 ns"],
        "loop !": ["125 ms", "5.00 ms", "14.3%", "2.00 ms", "5.00 ms", "1.00 ms"],
        "tiny *": ["48.0 ms", "3.00 ms", "8.6%", "3.00 ms", "3.00 ms", "0 ns"]}
    assert list(report.cells()) == ["real", "loop !", "tiny *"]
    assert "\n! Over a tenth" in report.text() and "--skip" in report.text()


@pytest.mark.parametrize("loop_ms, other_ms, is_rough", [(125, 30, True), (239, 30, True),
                                                         (241, 30, False), (125, 1200, False)])
def test_net_time_is_called_rough_where_the_cost_outweighs_it(report, loop_ms, other_ms, is_rough):
    """The cost is 120 ms."""
    thread = Process(overhead_ticks=40, own_ticks=15).thread()
    thread.node("loop", [loop_ms * MS]).node("tiny", {16: 3_000_000})
    thread.node("other", [other_ms * MS])
    notes = report.add(thread.process).json()["notes"]
    assert [(note["kind"], note["text"].split(". ")[0]) for note in notes] == \
        [("rough-net", "Measuring took most of the time in 'loop'")] * is_rough
    assert ("may be far too high or too low" in " ".join(report.text().split())) == is_rough


def test_csv_has_net_time_and_the_caveat(report):
    row = report.add(busy_loop()).csv()[1]
    assert (row["net_ns"], row["notes"]) == (str(5 * MS), "distorted by the cost of measuring")


def test_format_1_0_takes_nested_calls_from_the_tree(report):
    thread = Process(overhead_ticks=10, minor=0).thread()
    outer = thread.node("outer", [100_000], reentries=9)
    outer.node("middle", [500] * 100).node("inner", [20] * 1000, reentries=500)
    assert {region["name"]: region["total_ns"] - region["net_ns"]
            for region in report.add(thread.process).json()["regions"]} == {
        "outer": 10 * (9 + 100 + 1500), "middle": 10 * 1500, "inner": 10 * 500}


def test_calls_that_the_tree_does_not_show_are_charged(report):
    thread = Process(overhead_ticks=10).thread()
    inner = thread.node("outer", [100_000]).node("inner", [50_000])
    inner.nested_calls = 700  # back into `outer`
    assert by_name(report.add(thread.process).json()["regions"])["inner"]["net_ns"] == 43_000


def test_a_call_that_never_closed_is_charged_for_its_children(report):
    thread = Process(overhead_ticks=10, ticks=100_000).thread()
    main = thread.node("main", open_since=FIRST_TICK)
    main.node("step", [30] * 1000)
    main.nested_calls = 0
    assert report.add(thread.process).json()["regions"][0]["net_ns"] == 90_000


def test_too_high_an_estimate_leaves_a_parent_its_children(report):
    thread = Process(overhead_ticks=100).thread()
    thread.node("outer", [10_000]).node("inner", [50] * 100)
    assert [region["net_ns"] for region in report.add(thread.process).json()["regions"]] == \
        [5000, 5000]


def test_too_high_an_estimate_leaves_a_parent_its_childrens_cpu_time_too(report):
    events = [Event("task-clock", flags=NANOSECONDS)]
    thread = Process(events=events, overhead_ticks=200).thread()
    thread.node("outer", [10_000], slots=[10_000]).node("inner", [50] * 100, slots=[5000])
    assert [cells["task-clock"] for cells in report.add(thread.process).cells().values()] == \
        ["5.00 us", "5.00 us"]


def test_half_of_what_can_hide_behind_real_work_is_not_taken_out(report):
    thread = Process(overhead_ticks=40, own_ticks=20, shadow_ticks=24).thread()
    thread.node("over work", [140_020]).node("work", [120] * 1000)
    thread.node("over nothing", [40_020]).node("nothing", [20] * 1000)
    assert {region["name"]: region["net_ns"]
            for region in report.add(thread.process).json()["regions"]} == {
        "over work": 112_000, "work": 112_000, "over nothing": 0, "nothing": 0}


def test_an_unknown_cost_gives_no_net_time(report):
    thread = Process(overhead_ticks=0).thread()
    thread.node("work", [1000])
    region, = report.add(thread.process).json()["regions"]
    assert (region["net_ns"], region["distorted"]) == (None, False)
    assert report.cells()["work"]["Share"] == "100.0%"
    write_file(report.directory, 10**9, busy_loop(pid=200).records())
    assert by_name(report.json()["regions"])["work"]["net_ns"] == 985


@pytest.mark.parametrize("options", [[], ["--trace"]])
def test_a_real_loop_over_empty_children(report, options):
    work = report.work
    program = work.compile(Path(__file__).parent / "programs/children.c")
    work.run(work.perfregion, "run", *options, program, 200_000, "serial", 0)
    document = report.json()
    marked, plain = map(by_name(document["regions"]).get, ("marked", "plain"))
    assert not plain["distorted"] and plain["total_ns"] - plain["net_ns"] < 20_000
    assert marked["total_ns"] - marked["net_ns"] > 200_000 * document["overhead_ns"] / 3
    # CPU time holds on a busy machine. In truth nearly all of it is the cost of measuring.
    cells, = (cells for name, cells in report.cells().items() if name.startswith("marked"))
    number, unit = cells["task-clock"].split()
    assert float(number) * {"ns": 1, "us": 1e3, "ms": MS}[unit] < \
        0.7 * marked["counters"]["task-clock"]


def test_an_estimated_leaf_has_all_its_net_time_as_self(report):
    process = Process(flags=BUDGETED, overhead_ticks=40, own_ticks=20, shadow_ticks=20)
    process.thread().node("leaf", {30: 100_000}, weight=100)
    leaf = report.add(process).json()["regions"][0]
    # Only the 1,000 timed calls spent 20 ns on the clock, and half of that was hidden.
    assert (leaf["total_ns"], leaf["net_ns"], leaf["self_ns"]) == (1_020_000, 1_010_000, 1_010_000)


@pytest.mark.parametrize("error, net", [(0, 800_000), (50_000, 700_000), (200_000, 600_000)])
def test_a_rough_estimate_of_its_children_does_not_raise_a_parent(report, error, net):
    process = Process(flags=BUDGETED, overhead_ticks=40, own_ticks=20)
    parent = process.thread().node("parent", [1_000_020], self_variance=error**2)
    parent.node("child", {100: 10_000}, weight=10)
    regions = by_name(report.add(process).json()["regions"])
    assert (regions["parent"]["net_ns"], regions["child"]["net_ns"]) == (net, net)


def test_a_parent_keeps_its_timed_children_however_rough_the_others_are(report):
    process = Process(flags=BUDGETED, overhead_ticks=100, own_ticks=20)
    parent = process.thread().node("parent", [1_000_020], self_variance=1e6**2)
    parent.node("rough", {30: 10_000}, weight=10)
    parent.node("timed", [500_020])
    regions = by_name(report.add(process).json()["regions"])
    assert regions["parent"]["net_ns"] == regions["timed"]["net_ns"] == 500_000


def test_self_is_never_above_net(report):
    """Less was spent in the children than they are taken to cost."""
    process = Process(overhead_ticks=40, own_ticks=20)
    parent = process.thread().node("parent", [100_000])
    parent.node("child", {10: 2000})
    cells = report.add(process).cells()["parent !"]
    assert cells["Self"] == cells["Net"] == "20.0 us"

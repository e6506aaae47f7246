"""Whatever is missing or doubtful shows, in the table and in JSON, and never as a 0."""
import errno

import pytest

from support import profiles
from support.profiles import FIRST_TICK, TIMED, Event, Launch, Process, server
from support.workspace import by_name


def test_a_whole_profile_has_no_notes(report):
    thread = Process(events=[Event("page-faults")]).thread()
    thread.node("work", [1000])
    assert report.add(thread.process, Launch()).notes() == {}


def test_an_event_that_the_machine_lacks(report):
    document = report.add(server()).json()
    cycles = by_name(document["events"])["cycles"]
    assert (cycles["status"], cycles["reason"]) == ("unsupported", "no PMU")
    assert {row["counters"]["cycles"] for row in document["regions"] + document["tree"]} == {None}
    assert report.notes() == {"missing-event": "Not counted: cycles (no PMU)."}


def test_an_event_that_some_threads_lack(report):
    process = Process(events=[Event("task-clock"), Event("page-faults")])
    process.thread().node("both", [1000] * 3, slots=[1, 30])
    starved = process.thread(missing_events=2, missing_errno=errno.EMFILE)
    starved.node("both", [1000], slots=[1, 999])
    starved.node("alone", [1000], slots=[1, 999])
    document = report.add(process).json()
    regions = by_name(document["regions"])
    assert [event["status"] for event in document["events"]] == ["ok", "partial"]
    assert regions["both"]["counters"] == {"task-clock": 2, "page-faults": 30}
    assert regions["both"]["counted_calls"] == {"page-faults": 3}
    assert regions["alone"]["counters"]["page-faults"] is None
    assert "1 of 2 threads (Too many open files)" in report.notes()["partial-event"]
    assert [row["page-faults"] for row in report.cells().values()] == [">30", "?"]
    assert report.csv()[0]["notes"] == "partial page-faults (3 of 4 calls)"


def test_an_event_that_every_thread_lacks(report):
    process = Process(events=[Event("cycles")])
    process.thread(missing_events=1, missing_errno=errno.EMFILE).node("work", [1000])
    assert report.add(process).json()["events"][0]["status"] == "failed"
    assert "Too many open files" in report.notes()["missing-event"]


def test_processes_with_different_events(report):
    for names, slots in ((["a", "b"], [1, 20]), (["b"], [300])):
        thread = Process(events=[Event(name) for name in names]).thread()
        thread.node("work", [1000], slots=slots)
        report.add(thread.process)
    region, = report.json()["regions"]
    assert (region["counters"], region["counted_calls"]) == ({"a": 1, "b": 320}, {"a": 1})


def test_a_sysfs_scale_and_unit_are_applied(report):
    events = [Event("slots", scale=4), Event("read", scale=2**-14, unit="MiB")]
    thread = Process(events=events).thread()
    thread.node("work", [1000], slots=[25, 3 << 14])
    found = report.add(thread.process).json()
    assert found["regions"][0]["counters"] == {"slots": 100, "read": 3}
    assert [event["unit"] for event in found["events"]] == ["count", "MiB"]


def test_multiplexed_counts_are_scaled_and_say_so(report):
    thread = Process(events=[Event("cycles", flags=TIMED)]).thread()
    thread.node("shared", [3000], slots=[100, 1000, 250])
    thread.node("whole", [2000], slots=[100, 1000, 1000])
    thread.node("never", [1000], slots=[0, 1000, 0])
    assert [(region["counters"]["cycles"], region["coverage"])
            for region in report.add(thread.process).json()["regions"]] == [
        (400, {"cycles": 0.25}), (100, {}), (None, {"cycles": 0})]
    assert [row["cycles"] for row in report.cells().values()] == ["~400", "100", "?"]
    assert "cycles" in report.notes()["multiplexed"]
    assert report.csv()[0]["notes"] == "scaled cycles (ran 25.0% of the time)"


def test_a_count_without_the_kernel_says_so(report):
    thread = Process(events=[Event("cycles", flags=profiles.USER_ONLY)]).thread()
    thread.node("work", [1000])
    assert "leaves out the kernel" in report.add(thread.process).notes()["limited-event"]


def crashed(**options):
    thread = Process(events=[Event("page-faults")], ticks=10_000, **options).thread()
    outer = thread.node("outer", open_since=FIRST_TICK + 1000, self_ticks=500)
    inner = outer.node("inner", [1500], slots=[7], open_since=FIRST_TICK + 3000, self_ticks=1500)
    thread.running_node, thread.last_edge = inner.id, FIRST_TICK + 3000
    return thread.process


def test_open_calls_last_until_the_end_and_lack_their_counters(report):
    report.add(crashed(end=profiles.VANISHED), Launch(wait_status=11))
    keys = "calls", "abandoned", "total_ns", "self_ns", "max_ns", "counters", "counted_calls"
    assert [[region[key] for key in keys] for region in report.json()["regions"]] == [
        [1, 1, 9000, 500, 9000, {"page-faults": None}, {}],
        [2, 1, 8500, 8500, 7000, {"page-faults": 7}, {"page-faults": 1}]]
    assert [(row["Abandoned"], row["page-faults"]) for row in report.cells().values()] == [
        ("1", "?"), ("1", ">7")]
    notes = report.notes()
    assert "counters are missing" in notes["open-calls"] and "2 calls" in notes["abandoned"]
    assert "signal 11" in notes["program-failed"]


def test_without_an_end_an_open_call_has_no_time(report):
    document = report.add(crashed(end=None)).json()
    regions = by_name(document["regions"])
    assert [regions["outer"][f"{key}_ns"] for key in ("total", "self", "min", "p50", "max")] == \
        [None] * 5
    assert (regions["inner"]["total_ns"], regions["inner"]["timed_calls"]) == (1500, 1)
    assert report.cells()["inner"]["Total"] == ">1.50 us"
    assert not document["processes"][0]["complete"]
    assert "incomplete" in report.notes()


def test_without_a_clock_rate_no_time_is_known(report):
    document = report.add(server(ticks=0)).json()
    assert {region["total_ns"] for region in document["regions"]} == {None}
    assert document["overhead_ns"] is None
    assert report.cells()["query"]["Total"] == "?"
    assert report.cells()["query"]["page-faults"] == "250"
    assert "no-clock" in report.notes()


@pytest.mark.parametrize("loss, kind, words, calls", [
    (profiles.TOO_DEEP, "lost-calls", "nested too deeply", 1234),
    (profiles.TOO_MANY_REGIONS, "lost-calls", "too many different regions", 1234),
    (profiles.TOO_MANY_NODES, "lost-calls", "too many different paths", 1234),
    (profiles.NO_MEMORY, "lost-calls", "no memory", 1234),
    (profiles.IN_SIGNAL_HANDLER, "lost-calls", "signal handler", 1234),
    (profiles.THREAD_ENDING, "lost-calls", "already ending", 1234),
    (profiles.BAD_TOKENS, "unmatched-ends", "matched no region", 0),
    (profiles.CUT_NAMES, "cut-names", "cut to 1,024 bytes", 0)])
def test_each_loss_is_counted(report, loss, kind, words, calls):
    note = report.add(server(profiles.TRACED, losses={loss: 1234})).notes()[kind]
    assert "1,234" in note and words in note
    lost = report.json()["lost"]
    assert (lost["calls"], lost["trace_events"]) == (calls, calls)
    assert note in report.run("-f", "csv").stderr


@pytest.mark.parametrize("parts, kind", [
    ([server(end=profiles.STILL_RUNNING)], "still-running"),
    ([server(profiles.PAUSE_CALLED)], "pause-ignored"),
    ([server(profiles.SAMPLED)], "unsampled-threads"),
    ([server(), Launch(lost=2)], "lost-processes"),
    ([server(), Launch(wait_status=3 << 8)], "program-failed")])
def test_other_notes(report, parts, kind):
    assert report.add(*parts).notes().keys() == {kind, "missing-event"}


def test_sampling_that_took_no_sample(report):
    thread = Process(flags=profiles.SAMPLED).thread()
    thread.node("work", [1000])
    sampled_thread = profiles.record(32, "Q4I", 1, thread.index, 0, 10**6, 0, tail=b"\0")
    profiles.write_file(report.directory, 1, [*thread.process.records(), sampled_thread])
    assert report.notes().keys() == {"no-samples"}


@pytest.mark.parametrize("parts, arguments, words", [
    ([], [], "Nothing has been saved"),
    ([Process(end=None)], [], "No measurement of a region was saved"),
    ([Process(losses={profiles.NO_MEMORY: 1})], [], "No measurement of a region was saved"),
    ([Launch(loaded=0)], [], "no process said that it has any"),
    ([Launch(loaded=1)], [], "No region was entered"),
    ([Launch(only="x")], [], "filters"),
    ([Launch(skip="*"), Process(skipped_sites=3)], [], "left out every site"),
    ([Launch(lost=1)], [], "could be read"),
    ([server()], ["--region", "nothing"], "No region matches --region 'nothing'")])
def test_empty_output_is_valid_and_says_why(report, parts, arguments, words):
    assert words in report.add(*parts).notes(*arguments)["empty"]
    assert report.json(*arguments)["regions"] == []
    assert report.csv(*arguments) == []
    assert report.trace(*arguments)["traceEvents"] == []
    assert words in report.run("-f", "json", *arguments).stderr


def test_only_regions_near_the_overhead_are_flagged(report):
    thread = Process(overhead_ticks=20).thread()
    thread.node("enough", [200] * 10)
    thread.node("short", [199] * 10)
    assert [each["too_short"] for each in report.add(thread.process).json()["regions"]] == \
        [False, True]
    assert list(report.cells()) == ["enough", "short *"]

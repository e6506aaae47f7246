"""Cut, damaged, foreign and oversized profiles: what is whole is reported, or nothing is."""
import json
import os
import struct

import pytest

from support import profiles
from support.profiles import Process, record, server, write_file
from support.workspace import by_name

pytestmark = pytest.mark.sanitizable


def small():
    thread = Process(events=[profiles.Event("page-faults")]).thread()
    thread.node("outer", [9000], slots=[5]).node("inner", [1000] * 4, slots=[3])
    return thread.process


def check_warned_and_never_wrong(report):
    result = report.run("-f", "json", status=None)
    assert result.stderr.startswith("perfregion: ")
    if result.returncode == 2:
        assert result.stdout == ""
        return None
    assert result.returncode == 0
    truth = {"outer": (1, 9000, 9000, 5), "inner": (4, 4000, 1000, 3)}
    regions = json.loads(result.stdout)["regions"]
    for region in regions:
        found = (region["calls"], region["total_ns"], region["p50_ns"],
                 region["counters"].get("page-faults"))
        assert all(value in (None, true) for value, true in zip(found, truth[region["name"]]))
    return len(regions)


def test_a_file_cut_anywhere(report):
    path = write_file(report.directory, 1, small().records())
    outcomes = []
    for size in reversed(range(0, path.stat().st_size, 7)):
        os.truncate(path, size)
        outcomes.append(check_warned_and_never_wrong(report))
    assert list(dict.fromkeys(outcomes)) == [2, 1, 0, None]


def test_a_changed_byte_anywhere_in_a_block(report):
    path = write_file(report.directory, 1, small().records())
    whole = path.read_bytes()
    outcomes = set()
    for at in range(len(profiles.file_header(1)), len(whole), 7):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1:])
        outcomes.add(check_warned_and_never_wrong(report))
    assert outcomes == {0, 1, 2}


def test_blocks_after_damage_and_other_files_are_read(report):
    path = write_file(report.directory, 10**9, [])
    path.write_bytes(path.read_bytes() + b"garbage!" * 100 +
                     b"".join(map(profiles.block, small().records())))
    (report.directory / "empty.perfregion").touch()
    document = report.add(small()).json()
    assert by_name(document["regions"])["inner"]["calls"] == 8
    assert document["lost"]["files"] == 2
    assert "2 files" in report.notes()["damaged"]


@pytest.mark.parametrize("bad", [
    record(profiles.NODE, "4I8Q", 1, 7, 99, 1, *[1] * 8),
    record(profiles.NODE, "4I8Q", 1, 7, 7, 1, *[1] * 8),
    record(profiles.NODE, "4I8Q", 1, 7, 0, 99, *[1] * 8),
    record(profiles.NODE, "II", 1, 7),
    record(profiles.HISTOGRAM, "4I32Q", 1, 1, 64, 0, *[1] * 32),
    record(profiles.HISTOGRAM, "4I32Q", 1, 99, 1, 0, *[1] * 32),
    record(profiles.REGION, "II", 9, 1, tail=b"no NUL.."),
    record(profiles.EVENT, "4I", 1, 0, 0, 2**32 - 1, tail=profiles.strings("far", "")),
    record(profiles.TRACE, "II", 1, 2**31, tail=bytes(24)),
    record(profiles.TRACE, "4I", 1, 1, 24, 0, tail=bytes(96)),
    struct.pack("=HHI", profiles.NODE, 8, 0),
], ids=["no parent", "own parent", "no region", "short", "octave", "no node", "string", "slot",
        "slot count", "stride", "size 0"])
def test_a_record_that_makes_no_sense(report, bad):
    write_file(report.directory, 1, [*small().records(), bad])
    assert check_warned_and_never_wrong(report) == 2
    assert "damaged" in report.notes()


def test_a_later_minor_version_with_new_records_and_fields(report):
    def grown(old):
        kind, fixed, size = struct.unpack_from("=HHI", old)
        new = bytes(256) + b"newfield"  # past every field that this reader knows
        return struct.pack("=HHI", kind, fixed + len(new), size + len(new)) + old[8:fixed] + new + \
            old[fixed:]

    process = server(profiles.TRACED)
    expected = report.add(process).json(), report.trace()
    write_file(report.work / "later", 1, [record(20, "Q", 1), *map(grown, process.records())],
               minor=9)
    assert (report.json("later"), report.trace("later")) == expected


def test_an_earlier_minor_version_with_shorter_records(report):
    write_file(report.work / "earlier", 1, server(profiles.TRACED, minor=0).records())
    assert report.json("earlier") == report.add(server(profiles.TRACED)).json()


def test_trace_events_that_have_grown(report):
    expected = report.add(server(profiles.TRACED)).trace()
    process, grown = server(profiles.TRACED), []
    for thread in process.threads:
        grown.append(profiles.trace_record(thread.index, thread.trace, process.slot_count, 40))
        thread.trace = []
    write_file(report.work / "later", 1, [*process.records(), *grown], minor=9)
    assert report.trace("later") == expected


@pytest.mark.parametrize("header", [dict(major=2), dict(features=1)])
def test_a_newer_format_is_refused(report, header):
    path = write_file(report.add(small()).directory, 10**9, small().records(), **header)
    result = report.run(status=2)
    assert result.stdout == "" and path.name in result.stderr and "newer" in result.stderr


def test_the_other_byte_order_is_refused(report):
    path = write_file(report.directory, 1, [])
    header = path.read_bytes()
    path.write_bytes(header[:8] + header[8:12][::-1] + header[12:])
    assert "byte order" in report.run(status=2).stderr


def test_links_and_fifos_are_not_opened(report):
    elsewhere = write_file(report.work / "elsewhere", 10**9, small().records())
    report.add(small())
    (report.directory / "link.perfregion").symlink_to(elsewhere)
    os.mkfifo(report.directory / "fifo.perfregion")
    (report.directory / "directory.perfregion").mkdir()
    (report.directory / "notes.txt").write_text("ignored")
    document = report.json()
    assert (len(document["processes"]), document["lost"]["files"]) == (1, 3)
    assert "not a regular file" in report.notes()["damaged"]


def test_what_is_not_a_profile(report):
    (report.work / "notes.txt").write_text("text")
    assert "no profile at perfregion.data; make one" in report.run(status=2).stderr
    assert "holds no profile" in report.run(".", status=2).stderr
    assert "notes.txt: Not a directory" in report.run("notes.txt", status=2).stderr


def test_sums_that_overflow_stop_at_the_top(report):
    process = Process()
    for _ in range(2):
        process.thread().node("huge", {1: 2**63 + 1})
    assert report.add(process).json()["regions"][0]["calls"] == 2**64 - 1


def test_the_deepest_nesting(report):
    parent = thread = Process().thread()
    for depth in range(2049):
        parent = parent.node(f"r{depth}")
    table = report.add(thread.process).text(env={"COLUMNS": 80})
    assert "2047: r2047" in table and "r2048" not in table and "Warning:" in table
    assert max(map(len, table.splitlines())) <= 80

"""Records of samples that no recorder would write, and profiles too large to record in a test."""
import os
import random
import struct

import pytest

from support.profiles import SAMPLED, Process, record, strings, write_file, write_profile
from support.samples import (ADDRESS_SPACE, LOSS, MAPPING, PERIOD_NS, RAW_SAMPLE, location,
                             sampled_thread, stack)
from support.sampling import CUT, build, check_xml, folded, notes, protoc_decode, sample


def write(work, make_records, period_ns=PERIOD_NS):
    process = Process(flags=SAMPLED)
    process.thread().node("region", [1000])
    directory = write_profile(work / "perfregion.data", process)
    thread = sampled_thread(process, period_ns=period_ns)
    write_file(directory, 0, [thread, *make_records(process)])


def test_each_file_has_its_own_locations(work):
    write(work, lambda process: [location(1, "a"), stack(process, 3, 1)])
    write(work, lambda process: [location(1, "b"), location(2, "a"), stack(process, 4, 2, 1)],
          period_ns=2 * PERIOD_NS)
    assert folded(work) == {("region", "a"): 3, ("region", "b", "a"): 4}
    assert "mixed-frequencies" in notes(work.report())


def test_what_refers_to_nothing_is_counted(work):
    write(work, lambda process: [
        location(1, "a"), location(3, "after a gap"), stack(process, 1, 1), stack(process, 2, 3),
        stack(process, 4, 0), stack(process, 8, 1, node=9), record(LOSS, "IIQ", 0, 0, 16),
        record(LOSS, "IIQ", 1, 0, 1), record(LOSS, "IIQ", 2, 0, 1), record(LOSS, "IIQ", 99, 0, 1)])
    assert folded(work) == {("region", "a"): 1}
    assert "stacks of 6 samples" in work.run(work.perfregion, "report", "-f", "folded").stderr
    report = work.report()
    assert report["lost"]["samples"] == 8 + 16
    assert {"lost-mappings", "throttled"} <= set(notes(report))


def test_mapping_of_a_fifo_is_not_opened(work):
    os.mkfifo(work / "fifo")
    registers = [0] * 8 + [0x1010] + [0] * 24
    write(work, lambda process: [
        record(ADDRESS_SPACE, "QiI", process.nonce, 1, 62),
        record(MAPPING, "iI7QI20s", 1, 0, 0, 0x1000, 0x1000, 0, 0, 0, 0, 0, b"",
               tail=strings(str(work / "fifo"))),
        record(RAW_SAMPLE, "Q4IiIQ33Q", process.nonce, 1, 1, PERIOD_NS, 0, 1, 0, 5, *registers)])
    assert folded(work) == {("region", CUT, "fifo+0x10"): 1}


def records_in(path):
    data, at = path.read_bytes(), 40
    while at < len(data):
        end = at + 16 + struct.unpack_from("=I", data, at + 4)[0]
        at += 16
        while at < end:
            size = struct.unpack_from("=I", data, at + 4)[0]
            yield data[at:at + size]
            at += size


@pytest.mark.sanitizable
@pytest.mark.parametrize("mode", ["run", "environment"])
def test_scrambled_records_give_valid_outputs(work, mode):
    sample(work, build(work, "named.c"), 15, "region", mode=mode)
    directory, generator = work / "perfregion.data", random.Random(1)
    path, = directory.glob("*.samples.*")
    originals = list(records_in(path))
    path.unlink()
    for _ in range(60):
        scrambled = [bytearray(original) for original in originals]
        for content in generator.sample(scrambled, len(scrambled) // 3):
            content[generator.randrange(8, len(content))] = generator.choice([0, 1, 0x7f, 0xff])
        write_file(directory, 0, map(bytes, scrambled))
    assert folded(work).through("main") > 0
    work.run(work.perfregion, "report", "-f", "flamegraph", "-o", "graph.svg")
    check_xml(work, "graph.svg")
    work.run(work.perfregion, "report", "-f", "pprof", "-o", "profile.pb")
    protoc_decode(work, "profile.pb")


def test_flame_graph_of_countless_stacks_stays_small(work):
    def records(process):
        yield from (location(number, f"f{number}") for number in range(1, 201))
        for outer in range(1, 201):
            yield b"".join(stack(process, 1, inner, outer) for inner in range(1, 201))

    write(work, records)
    graph = work.run(work.perfregion, "report", "-f", "flamegraph").stdout
    assert graph.count('class="fg-frame"') == 202
    assert "Frames with fewer than 2 samples are not drawn" in graph
    assert len(folded(work)) == 40000

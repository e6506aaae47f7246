"""Writes raw profiles, as runtime/format/records.h defines them, with any numbers a test needs.

    process = Process(events=[Event("page-faults")])
    outer = process.thread("main").node("outer", [1000, 3000], slots=[7])
    outer.node("inner", [500] * 4, slots=[5])
    write_profile(directory, process)
"""
import itertools
import struct
from collections import Counter
from dataclasses import dataclass

RUN, PROCESS, CLOCK, END, EVENT, REGION, SITE, THREAD, NODE, HISTOGRAM, TRACE = range(1, 12)
SWITCHED_OFF = 16
SITE_OF_FUNCTION = 2
TRACED, SAMPLED, PAUSE_CALLED, BUDGETED = 1, 2, 4, 64
EXITED, VANISHED, STILL_RUNNING = range(3)
OK, UNSUPPORTED, FORBIDDEN, FAILED = range(4)
NANOSECONDS, TIMED, USER_ONLY = 1, 2, 4
(TOO_DEEP, TOO_MANY_REGIONS, TOO_MANY_NODES, NO_MEMORY, IN_SIGNAL_HANDLER, BAD_TOKENS, CUT_NAMES,
 THREAD_ENDING) = range(8)

MASK = 2**64 - 1
FIRST_TICK = 10**6
MONOTONIC_NS = 5 * 10**9
REALTIME_NS = 1_700_000_000 * 10**9

_serials = itertools.count(1)


def _mix(total, word):
    total = (total ^ word) * 0x9e3779b97f4a7c15 & MASK
    return total ^ total >> 32


def checksum(data):
    words = struct.unpack(f"={len(data) // 8}Q", data)
    in_lanes = len(words) // 4 * 4
    total = len(data)
    for lane in range(4):
        value = lane + 1
        for word in words[lane:in_lanes:4]:
            value = _mix(value, word)
        total = _mix(total, value)
    for word in words[in_lanes:]:
        total = _mix(total, word)
    return total


def file_header(nonce, major=1, minor=0, features=0):
    return struct.pack("=8sIHHIIQQ", b"PERFREGN", 0x01020304, major, minor, 40, 0, features, nonce)


def block(data):
    return struct.pack("=IIQ", 0x4b4c4250, len(data), checksum(data)) + data


def _bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def strings(*texts):
    return b"".join(_bytes(text) + b"\0" for text in texts)


def record(kind, layout, *fields, later=b"", tail=b""):
    fixed = struct.pack("=" + layout, *fields) + later
    body = fixed + tail + bytes(-len(fixed + tail) % 8)
    return struct.pack("=HHI", kind, 8 + len(fixed), 8 + len(body)) + body


def _slots(values):
    return struct.pack(f"={len(values)}Q", *values)


def trace_record(thread, events, slot_count=0, new_bytes=0):
    """Each event is (start, end, region id, flags, slot...), and has grown by `new_bytes`."""
    layout = struct.Struct(f"=QQII{new_bytes}x{slot_count}Q")
    tail = b"".join(layout.pack(*event) for event in events)
    if new_bytes:
        return record(TRACE, "4I", thread, slot_count, layout.size, 0, tail=tail)
    return record(TRACE, "II", thread, slot_count, tail=tail)


@dataclass
class Event:
    name: str
    status: int = OK
    flags: int = 0
    reason: str = ""
    scale: float = 0
    unit: str = ""

    @property
    def slot_count(self):
        return 0 if self.status != OK else 3 if self.flags & TIMED else 1


class Node:
    """`durations` are the ticks of closed outermost calls: a list, or {ticks: calls}.
    In a BUDGETED process, one call in `weight` was timed."""

    def __init__(self, thread, parent, region, durations=(), slots=(), reentries=0, abandoned=0,
                 open_since=0, self_ticks=None, weight=1, self_variance=0):
        self.thread, self.parent, self.region = thread, parent, region
        self.durations = Counter(durations)
        self.slots, self.reentries, self.abandoned = slots, reentries, abandoned
        self.weight, self.self_variance = weight, self_variance
        self.open_since, self.nested_calls = open_since, reentries
        self.calls = sum(self.durations.values()) + bool(open_since) + reentries
        around = parent
        while around:
            around.nested_calls = min(around.nested_calls + self.calls, MASK)
            around = around.parent
        self.total = sum(ticks * calls for ticks, calls in self.durations.items())
        self.self_ticks = self.total if self_ticks is None else self_ticks
        if parent and self_ticks is None:
            parent.self_ticks = max(parent.self_ticks - self.total, 0)
        thread.nodes.append(self)
        self.id = len(thread.nodes)

    def node(self, *arguments, **options):
        return self.thread.node(*arguments, parent=self, **options)

    def records(self):
        closed = sum(self.durations.values())
        outermost = closed + bool(self.open_since)
        slots = self.slots or [0] * self.thread.process.slot_count
        later = self.thread.process.later("Q", self.nested_calls)
        if self.thread.process.flags & BUDGETED:
            later += struct.pack("=64x3Qqd", closed // self.weight, closed, self.nested_calls,
                                 self.self_ticks, self.self_variance)
        yield record(NODE, "4I8Q", self.thread.index, self.id, self.parent.id if self.parent else 0,
                     self.region, self.calls, outermost,
                     closed + self.reentries - self.abandoned, self.total, self.self_ticks,
                     min(self.durations, default=MASK), max(self.durations, default=0),
                     self.open_since, later=later, tail=_slots(slots))
        octaves = {}
        for ticks, calls in self.durations.items():
            octave = max(ticks.bit_length() - 5, 0)
            octaves.setdefault(octave, [0] * 32)[(ticks >> max(octave - 1, 0)) % 32] += calls
        for octave, counts in octaves.items():
            yield record(HISTOGRAM, "4I32Q", self.thread.index, self.id, octave, 0, *counts)


class Thread:
    def __init__(self, process, name, tid=None, missing_events=0, missing_errno=0,
                 lost_trace_events=0):
        process.threads.append(self)
        self.process, self.name, self.index = process, name, len(process.threads)
        self.tid = tid or process.pid + self.index - 1
        self.missing = missing_events, missing_errno
        self.lost_trace_events = lost_trace_events
        self.running_node = self.last_edge = 0
        self.nodes, self.trace = [], []

    def _id(self, region):
        """`region` is a name, or an id from Process.region."""
        return region if isinstance(region, int) else self.process.region(region)

    def node(self, region, *arguments, parent=None, **options):
        return Node(self, parent, self._id(region), *arguments, **options)

    def call(self, region, start, end, slots=(), abandoned=False):
        """Adds a trace event, in ticks since the process began."""
        self.trace.append((FIRST_TICK + start, FIRST_TICK + end, self._id(region), abandoned,
                           *slots))

    def records(self):
        yield record(THREAD, "IiIiIIQQ64s", self.index, self.tid, *self.missing, self.running_node,
                     0, self.last_edge, self.lost_trace_events, _bytes(self.name))
        if self.trace:
            yield trace_record(self.index, self.trace, self.process.slot_count)
        for node in self.nodes:
            yield from node.records()


class Process:
    """`end` is None for a file with no end record; `ticks` is how long the process lasted."""

    def __init__(self, pid=100, program="app", host="host", run="run", repeat=0, rank=-1, flags=0,
                 events=(), losses=None, skipped_sites=0, overhead_ticks=20, ticks_per_ns=1,
                 ticks=10**9, end=EXITED, started_ns=0, booted_ns=0, own_ticks=0,
                 shadow_ticks=0, minor=1):
        vars(self).update(locals())
        self.nonce = next(_serials)
        self.slot_count = sum(event.slot_count for event in events)
        self.threads, self.regions, self.functions = [], {}, {}

    def thread(self, name="main", **options):
        return Thread(self, name, **options)

    def region(self, name, file="app.c", line=1, named=True):
        return self.regions.setdefault((name, file, line, named), len(self.regions) + 1)

    def function(self, name, switched_off=False):
        """A region that samples' frames of that name stand for."""
        number = self.region(name, named=False)
        self.functions[number] = switched_off
        return number

    def later(self, layout, *fields):
        """The fields of a record that format 1.0 lacked."""
        return struct.pack("=" + layout, *fields) if self.minor else b""

    def _clock(self, ticks):
        ns = self.started_ns + round(ticks / self.ticks_per_ns)
        return record(CLOCK, "3Q", FIRST_TICK + ticks, MONOTONIC_NS - self.booted_ns + ns,
                      REALTIME_NS + ns)

    def records(self):
        losses = [(self.losses or {}).get(kind, 0) for kind in range(8)]
        yield record(PROCESS, "iiIIII10Q", self.pid, self.rank, self.repeat, self.flags,
                     self.slot_count, self.skipped_sites, self.overhead_ticks * 100, 100, *losses,
                     later=self.later("Q40xQ", self.own_ticks * 100, self.shadow_ticks * 100),
                     tail=strings(self.run, self.host, self.program))
        yield self._clock(0)
        yield self._clock(self.ticks)
        slot = 0
        for index, event in enumerate(self.events):
            yield record(EVENT, "4I", index, event.status, event.flags, slot,
                         later=self.later("d16s", event.scale, event.unit.encode()),
                         tail=strings(event.name, event.reason))
            slot += event.slot_count
        for (name, file, line, named), number in self.regions.items():
            yield record(REGION, "II", number, named, tail=strings(name))
            if number in self.functions:
                yield record(SITE, "6I", number, line, 0, 0, SITE_OF_FUNCTION, 0,
                             tail=strings(file, name))
            else:
                yield record(SITE, "II", number, line, tail=strings(file, "function"))
            if self.functions.get(number):
                yield record(SWITCHED_OFF, "II", number, 0)
        for thread in self.threads:
            yield from thread.records()
        if self.end is not None:
            yield record(END, "QII", FIRST_TICK + self.ticks, self.end, 0)


class Launch:
    """What `perfregion run` itself records."""
    nonce = 0

    def __init__(self, command="./app", run="run", repeat=0, rank=-1, rank_count=0, wait_status=0,
                 loaded=1, lost=0, wall_ns=10**9, only="", skip="", metrics=None):
        later_strings = [] if metrics is None else [metrics]
        self._record = record(RUN, "IiIiIIQ", repeat, rank, rank_count, wait_status, loaded, lost,
                              wall_ns, tail=strings(run, command, only, skip, "", *later_strings))

    def records(self):
        return [self._record]


def write_file(directory, nonce, records, **header):
    """Writes a file with each record in a block of its own, and returns its path."""
    directory.mkdir(exist_ok=True)
    path = directory / f"host-{next(_serials)}.perfregion"
    path.write_bytes(file_header(nonce, **header) + b"".join(map(block, records)))
    return path


def write_profile(directory, *parts):
    """Adds a file for each Process or Launch, and returns the directory."""
    directory.mkdir(exist_ok=True)
    for part in parts:
        write_file(directory, part.nonce, part.records())
    return directory


def server(flags=0, **options):
    """A process with a little of everything: two threads, and one region under two parents."""
    process = Process(flags=flags, events=[
        Event("task-clock", flags=NANOSECONDS), Event("page-faults"),
        Event("cycles", UNSUPPORTED, reason="no PMU")], **options)
    main, worker = process.thread("main"), process.thread("worker")
    request = main.node("request", {4_000_000: 99, 90_000_000: 1}, slots=[480_000_000, 1500])
    parse = request.node("parse", {1_500_000: 100}, slots=[149_000_000, 1200])
    parse.node("hash", {50: 30_000}, slots=[1_400_000, 0])
    request.node("query", {2_000_000: 100}, slots=[199_000_000, 250])
    compress = worker.node("compress", {1_000_000_000: 2}, slots=[1_990_000_000, 123_456])
    compress.node("hash", {50: 1000}, slots=[45_000, 0])
    if flags & TRACED:
        main.call("parse", 200, 700, slots=[490, 2])
        main.call("request", 100, 1100, slots=[990, 3])
        worker.call("compress", 150, 2150, slots=[1990, 7])
    return process

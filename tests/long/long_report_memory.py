"""A profile too large for a report's 1 GiB is refused, and within that much memory."""
import os

from support import profiles

NODES, NODES_PER_BLOCK, PROCESSES = 100_000, 5000, 80


def test_the_stated_memory_limit(work):
    process = profiles.Process()
    process.thread().node("work")
    blocks = [profiles.block(b"".join(process.records()))]
    for first in range(2, NODES, NODES_PER_BLOCK):
        blocks.append(profiles.block(b"".join(
            profiles.record(profiles.NODE, "4I8Q", 1, node, 0, 1, *[1] * 7, 0)
            for node in range(first, first + NODES_PER_BLOCK))))
    for nonce in range(1, PROCESSES + 1):
        (work / f"{nonce}.perfregion").write_bytes(profiles.file_header(nonce) + b"".join(blocks))

    with work.start(work.perfregion, "report", ".") as report:
        _, status, usage = os.wait4(report.pid, 0)
        assert os.waitstatus_to_exitcode(status) == 2
        assert "more than the 1024 MiB" in report.stderr.read()
    assert usage.ru_maxrss < 1.05 * 2**20

"""Writes samples, as runtime/format/samples.h defines them, for a profile of profiles.py."""
import struct

from support.profiles import record, strings, write_file, write_profile

THREAD, LOSS, ADDRESS_SPACE, MAPPING, RAW_SAMPLE, DRAINED, LOCATION, STACK = range(32, 40)
PERIOD_NS = 10**6
IS_CUT = 2


def sampled_thread(process, index=1, period_ns=PERIOD_NS):
    return record(THREAD, "Q4I", process.nonce, index, 0, period_ns, 0, tail=strings(""))


def location(number, name):
    return record(LOCATION, "IHH4Q", number, 1, 0, 0x1000 + number, 0x1000, 0x9000, 0x1000,
                  tail=struct.pack("=I", 7) + strings("/bin/app", "abcd", name, "", "app.c"))


def stack(process, count, *locations, node=1, thread=1, flags=0):
    return record(STACK, "Q4IQII", process.nonce, thread, node, PERIOD_NS, flags, count,
                  len(locations), 0, tail=struct.pack(f"={len(locations)}I", *locations))


def write_sampled(directory, process, samples):
    """Each of `samples` is a node, a count, and its frames as "outer;inner". A cut stack begins
    with "...;"."""
    numbers, stacks = {}, []
    for node, count, frames in samples:
        locations = [numbers.setdefault(name, len(numbers) + 1)
                     for name in frames.removeprefix("...;").split(";")]
        stacks.append(stack(process, count, *locations[::-1], node=node.id,
                            thread=node.thread.index, flags=IS_CUT * frames.startswith("...;")))
    write_file(write_profile(directory, process), 0, [
        *(sampled_thread(process, thread.index) for thread in process.threads),
        *(location(number, name) for name, number in numbers.items()), *stacks])

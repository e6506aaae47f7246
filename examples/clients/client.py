#!/usr/bin/env python3
"""Measures one part of a Python program, with no library: perfregion stat ./client.py"""
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager


def tell_perf(command: bytes) -> None:
    """Returns once perf has obeyed. Does nothing if there is no perf."""
    if "PERF_CTL_FD" in os.environ:
        os.write(int(os.environ["PERF_CTL_FD"]), command)
        os.read(int(os.environ["PERF_ACK_FD"]), len(b"ack\n\0"))


@contextmanager
def region() -> Iterator[None]:
    tell_perf(b"enable\n")
    try:
        yield
    finally:
        tell_perf(b"disable\n")


numbers = [random.random() for _ in range(200_000)]
with region():
    numbers.sort()
print(f"sorted {len(numbers)} numbers")

"""Runs commands in turn, round after round, and prints rows of ratios."""
import statistics
import time
from collections import defaultdict
from pathlib import Path

from support.compilers import default_compiler

PROGRAMS = Path(__file__).parent / "programs"
SOFTWARE_EVENTS = "task-clock,page-faults,context-switches"
RUN_MODES = {"-e none": ["-e", "none"], "-e none --trace": ["-e", "none", "--trace"],
             "with 3 counters": ["-e", SOFTWARE_EVENTS],
             "--trace --sample": ["--trace", "--sample"]}


class Bench:
    def __init__(self, work, rounds, scale):
        self.work, self.rounds, self.scale = work, rounds, scale
        self.gcc, self.clang = default_compiler("gcc"), default_compiler("clang")
        self.edge = self.build("edge.c", "edge", compiler=self.gcc)

    def build(self, source, output, *flags, **options):
        return self.work.compile(PROGRAMS / source, "-D_GNU_SOURCE", "-Wno-attributes", *flags,
                                 output=output, **options)

    def scaled(self, count):
        return max(int(count * self.scale), 1)

    def edge_of(self, calls, *subjects, threads=0, program=None):
        return [program or self.edge, self.scaled(calls), threads, *subjects]

    def compare(self, commands, rounds=1, pick=statistics.median):
        """For each command, the median of each figure it prints, and of its time as `wall`."""
        figures = {name: defaultdict(list) for name in commands}
        for _ in range(self.rounds * rounds):
            for name, command in commands.items():
                start = time.perf_counter_ns()
                output = self.work.run(*command, timeout=600).stdout
                figures[name]["wall"].append(time.perf_counter_ns() - start)
                for figure, value in map(str.split, output.splitlines()):
                    figures[name][figure].append(float(value))
        return {name: {figure: pick(values) for figure, values in found.items()}
                for name, found in figures.items()}

    def compare_best(self, commands):
        """For differences of a few percent. On a shared machine, the same command takes twice as
        long in some rounds, so each figure is its least of many."""
        return self.compare(commands, 5, min)


def show_time(ns):
    unit, size = next(pair for pair in (("s", 1e9), ("ms", 1e6), ("us", 1e3), ("ns", 0))
                      if ns >= pair[1])
    return f"{ns / (size or 1):.3g} {unit}"


def show_size(size):
    return f"{size / 1e6:.3g} MB"


def row(what, ours, other, other_name, at_most=None, cheaper_by=None, within=None, show=show_time):
    ratio = other / ours if cheaper_by is not None else ours / other
    text = f"{ratio:.1f}x cheaper" if cheaper_by is not None else f"{ratio:.2f}x"
    target = f"at least {cheaper_by}x" if cheaper_by else f"at most {at_most}x" if at_most else ""
    missed = (cheaper_by and ratio < cheaper_by) or (at_most and ratio > at_most)
    if within:
        target, missed = f"within {within:.0%}", abs(ratio - 1) > within
    print(f"| {what} | {show(ours)} | {other_name}, {show(other)} | {text} | {target}"
          f"{' (missed)' if missed else ''} |", flush=True)

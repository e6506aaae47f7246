"""How the time and memory of `report` grow."""
import shutil
from subprocess import DEVNULL

from bench.harness import row


def timed_report(bench, *arguments):
    """Nanoseconds of CPU time, and peak megabytes."""
    bench.work.run("/usr/bin/time", "-o", "time.txt", "-f", "%U %S %M", "perfregion", "report",
                   *arguments, stdout=DEVNULL, timeout=600)
    user, system, kilobytes = map(float, (bench.work / "time.txt").read_text().split())
    return max(user + system, 0.01) * 1e9, kilobytes / 1024


def report(bench):
    def scaling(what, count, make_profile, *arguments):
        costs = []
        for size in (bench.scaled(count / 10), bench.scaled(count)):
            shutil.rmtree(bench.work / "perfregion.data", ignore_errors=True)
            make_profile(size)
            costs.append(timed_report(bench, *arguments))
        (small_time, small_memory), (large_time, large_memory) = costs
        row(f"`report`, {bench.scaled(count):,} {what} ({large_memory:.0f} MB)", large_time,
            small_time, f"a tenth as many ({small_memory:.0f} MB)", 12)

    def trace(events):
        bench.work.run("perfregion", "run", "-e", "none", "--trace", bench.edge,
                       max(events // 15, 1), 0, "region")

    marked = bench.build("jobs.c", "jobs", compiler=bench.gcc, link=["-lperfregion", "-lcjson"])
    per_parse = float(bench.work.run(marked, "parse", 1000).stdout.split()[1])

    def sample(samples, hz=5000):
        # With no launcher, the stacks are left for report to unwind.
        bench.work.run(marked, "parse", int(samples * 1e9 / hz / per_parse) + 1, timeout=600,
                       env={"PERFREGION_OUTPUT": "perfregion.data", "PERFREGION_SAMPLE": hz})

    scaling("trace events", 1e7, trace, "-f", "trace")
    scaling("samples to unwind", 1e5, sample, "-f", "flamegraph")
    row("`report --lines` of the same", timed_report(bench, "--lines")[0],
        timed_report(bench, "-f", "flamegraph")[0], "the flame graph", 1.5)

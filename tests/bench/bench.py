"""The benchmarks. Each group runs its commands in turn, round after round, and takes the median of
each figure; a ratio only ever compares figures of one group."""
import argparse
import os
import tempfile
from pathlib import Path

from bench import edges, jobs, probes, reports, services
from bench.harness import Bench
from support.compilers import BUILD
from support.workspace import Workspace

GROUPS = (edges.idle, edges.gate, edges.run, edges.left_out, edges.budget, edges.marks, edges.tracy,
          edges.attached, services.service, edges.events, jobs.heap, jobs.server, edges.net_time,
          edges.threads, edges.short_threads, jobs.jobs, jobs.coroutines, jobs.openmp,
          jobs.start_up, reports.report, jobs.holders, edges.released)
ON_REQUEST = (probes.probes, services.endurance, services.thread_per_request)


def main():
    usual = [group.__name__ for group in GROUPS]
    names = usual + [group.__name__ for group in ON_REQUEST]
    parser = argparse.ArgumentParser(prog="tests/bench/run.sh", description=__doc__)
    parser.add_argument("groups", nargs="*",
                        help=f"any of {', '.join(names)} (default: all but the last three, "
                             "which take 10 to 20 minutes each)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of calls")
    options = parser.parse_args()
    if set(options.groups) - set(names):
        parser.error(f"the groups are {', '.join(names)}")
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} CPUs\n")
    print("| Case | perfregion | Against | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="perfregion-bench-") as scratch:
        bench = Bench(Workspace(Path(scratch), BUILD), options.rounds, options.scale)
        for group in GROUPS + ON_REQUEST:
            if group.__name__ in (options.groups or usual):
                group(bench)


if __name__ == "__main__":
    main()

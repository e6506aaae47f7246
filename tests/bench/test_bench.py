"""The benchmarks still run. Nothing here looks at a time."""
import sys
from pathlib import Path

from bench.edges import NVTX
from support.compilers import BUILD, SOURCE
from support.needs import need


def test_every_benchmark_prints_its_row(work):
    need("uftrace")
    need("heaptrack")
    need("gfortran")
    need("/usr/bin/time", "time")
    for header, package in (("papi.h", "libpapi-dev"), ("perfmon/pfmlib.h", "libpfm4-dev"),
                            ("cjson/cJSON.h", "libcjson-dev")):
        need(Path("/usr/include", header), package)
    groups = ["idle", "gate", "run", "attached", "events", "net_time", "threads", "jobs",
              "left_out", "budget", "short_threads", "coroutines", "openmp", "report", "endurance",
              "server", "heap", "service", "thread_per_request", "marks"]
    table = work.run(sys.executable, "-B", "-m", "bench.bench", "--rounds=1", "--scale=0.01",
                     *groups, cwd=SOURCE / "tests", env={"PERFREGION_BUILD": BUILD}, timeout=600)
    rows = [line for line in table.stdout.splitlines() if line.startswith("| ")]
    assert len(rows) == 1 + 74 + NVTX.exists()

"""The table is true of outside programs: the Share of each region that matters is within 5 points
of what plain perf samples in a build with no regions. It needs a quiet machine, and prints its
table."""
import os
import random
import re
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import pytest

from plugin.corpus import plugin_arguments
from support.compilers import default_compiler
from support.debian import fetch_source, leveldb_sources
from support.gate import eventually
from support.needs import need, need_hardware, need_root
from support.service import Running
from support.workspace import by_name

PROGRAMS = Path(__file__).parent / "programs"
MOST_POINTS, LEAST_SHARE, SHORTEST_NS = 5, 5, 300
# perf can only charge a function that has a frame.
KEEP_FRAMES = ["-fno-optimize-sibling-calls", "-fno-inline-functions-called-once"]
# perf cannot unwind past the large frame of memcached's transmit, which only one region calls.
LOST_CALLERS = {"transmit": "event_handler"}
PERF = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "1999", "--call-graph", "dwarf,8192",
        "-m", "16M", "-o", "perf.data", "--"]


@pytest.fixture(scope="module")
def table(request):
    need("perf", "linux-perf")
    need_root("to sample the kernel too")
    need_hardware(len(os.sched_getaffinity(0)) > 1, "two CPUs")
    rows = []
    yield rows
    with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print("\n\n| Program | Region | Mean call | Share | Plain perf | Difference |\n"
              "|---|---|--:|--:|--:|--:|", *rows, sep="\n")


def build(work, sources, marked_files, regions, *flags, link=()):
    """Makes ./plain and ./marked, which differ only in the files that have regions."""
    compiler = default_compiler("gcc")
    driver = compiler.cxx if sources[0].suffix == ".cc" else compiler.cc
    marks = [f"-fplugin={work.plugin}", *plugin_arguments(f"functions={','.join(regions)}")]

    def compile_one(source, *more):
        output = f"{source.stem}{'-marked' * bool(more)}.o"
        work.run(driver, "-O2", "-w", *KEEP_FRAMES, *flags, *more, "-c", source, "-o", output,
                 timeout=900)
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        plain = {source: pool.submit(compile_one, source) for source in sources}
        marked = {source: pool.submit(compile_one, source, *marks) for source in sources
                  if source.name in marked_files}
    runtime = [f"-L{work.prefix}/lib", f"-Wl,-rpath,{work.prefix}/lib", "-lperfregion"]
    for name, objects, more in (("plain", plain, []), ("marked", {**plain, **marked}, runtime)):
        work.run(driver, *(made.result() for made in objects.values()), "-pthread", *link, *more,
                 "-o", name)


def sampled_shares(work, regions):
    """The samples in each function, on any thread, for each 100 in the first."""
    script = work.run("perf", "script", "--no-inline", "-F", "ip,sym,dso", timeout=900).stdout
    samples = Counter()
    for stack in script.split("\n\n"):
        functions = re.findall(r"^\s*\w+ (.+?)(?:\.(?:part|isra|constprop|cold)\S*)? \(.*/plain\)$",
                               stack, re.M)
        samples.update({*functions, *map(LOST_CALLERS.get, functions)})
    assert samples[regions[0]] > 2000
    return {name: 100 * samples[name] / samples[regions[0]] for name in regions}


def judge(work, table, program, regions, run, rounds=1):
    """`run` takes a command. The first region encloses the others. The two tools see different
    runs, so each figure is the median of the rounds."""
    sampled, measured = [], []
    for _ in range(rounds):
        run(*PERF, "./plain")
        sampled.append(sampled_shares(work, regions))
        run(work.perfregion, "run", "--", "./marked")
        measured.append(by_name(work.report()["regions"]))
        assert set(measured[-1]) == set(regions)
    truth = {name: median(shares[name] for shares in sampled) for name in regions}
    differences = {}
    for name in regions[1:]:
        share = median(100 * rows[name]["net_ns"] / rows[regions[0]]["net_ns"] for rows in measured)
        mean_ns = median(rows[name]["net_ns"] / rows[name]["calls"] for rows in measured)
        if max(share, truth[name]) < LEAST_SHARE or mean_ns < SHORTEST_NS:
            continue
        differences[name] = share - truth[name]
        mean = f"{mean_ns / 1e6:,.0f} ms" if mean_ns >= 1e6 else f"{mean_ns / 1e3:.3g} us"
        table.append(f"| {program} | `{name}` | {mean} | {share:.1f}% | {truth[name]:.1f}% | "
                     f"{differences[name]:+.1f} |")
    assert len(differences) >= 3
    assert not {name: points for name, points in differences.items() if abs(points) > MOST_POINTS}


def test_a_store_that_waits_for_memory(work, table):
    (_, sources, flags), keys = leveldb_sources(work), 2_000_000
    regions = [f"leveldb::{name}" for name in (
        "DBImpl::Get", "Version::Get", "FindFile", "TableCache::Get", "Table::InternalGet",
        "Table::BlockReader", "ReadBlock", "Block::Iter::Seek")]
    build(work, [PROGRAMS / "lookups.cc", *sources],
          ["db_impl.cc", "version_set.cc", "table_cache.cc", "table.cc", "format.cc", "block.cc"],
          regions, *flags)
    work.run("./plain", "fill", keys, timeout=900)
    os.sync()
    judge(work, table, "LevelDB", regions,
          lambda *command: work.run(*command, "read", keys, timeout=900))


class Memcached(Running):
    """On a port of the loopback that the kernel picks, and on a CPU apart from its client's. No
    taskset starts it, since perf 6.1 unwinds through libc only in the first program that it sees.
    """

    def __init__(self, work, cpu, command):
        ports = work / "ports"
        ports.unlink(missing_ok=True)
        self.process = work.start(
            *command, "-l", "127.0.0.1", "-p", -1, "-U", 0, "-t", 1, "-m", 512, "-u", "root",
            "--enable-shutdown", env={"MEMCACHED_PORT_FILENAME": ports})
        eventually(lambda: ports.exists() or self.process.poll() is not None)
        assert ports.exists(), self.process.stderr.read()
        port = int(ports.read_text().split()[-1])
        self.connection = socket.create_connection(("127.0.0.1", port), timeout=120)
        pid = int(re.search(rb"STAT pid (\d+)", self.ask(b"stats\r\n", b"END\r\n"))[1])
        for thread in os.listdir(f"/proc/{pid}/task"):
            os.sched_setaffinity(int(thread), [cpu])

    def ask(self, request, ending):
        self.connection.sendall(request)
        answer = b""
        while not answer.endswith(ending):
            part = self.connection.recv(65536)
            assert part
            answer += part
        return answer

    def shut_down(self):
        with self.connection:
            self.connection.sendall(b"shutdown graceful\r\n")
            self.process.communicate(timeout=300)


def test_a_server_under_load(work, table):
    need(Path("/usr/include/event.h"), "libevent-dev")
    source, keys = fetch_source(work, "memcached"), 400_000
    work.run("./configure", "--disable-extstore", "--disable-docs", "--disable-coverage",
             cwd=source, timeout=900)
    sources = [path for path in source.glob("*.c") if not re.search(
        "proxy|_priv|extstore|storage|sasl|tls|sizes|testapp|timedrun", path.name)]
    regions = ["event_handler", "tcp_read", "try_read_command_ascii", "complete_nread_ascii",
               "limited_get", "assoc_find", "transmit", "tcp_sendmsg"]
    build(work, sources, ["memcached.c", "proto_text.c", "assoc.c"], regions, "-DHAVE_CONFIG_H",
          "-DNDEBUG", f"-I{source}", link=["-levent"])
    cpus = sorted(os.sched_getaffinity(0))

    def serve(*command):
        choice = random.Random(1)
        with Memcached(work, cpus[0], command) as server:
            os.sched_setaffinity(0, cpus[1:2])
            try:
                for first in range(0, keys, 100):
                    server.ask(b"".join(b"set key%d 0 0 100 noreply\r\n%100d\r\n" % (key, key)
                                        for key in range(first, first + 100)) + b"mn\r\n",
                               b"MN\r\n")
                for _ in range(200_000):
                    wanted = (b"key%d" % choice.randrange(keys) for _ in range(8))
                    server.ask(b"get %s\r\n" % b" ".join(wanted), b"END\r\n")
            finally:
                os.sched_setaffinity(0, cpus)
            server.shut_down()

    judge(work, table, "memcached", regions, serve)


def test_an_openmp_code(work, table):
    """Its threads spin while they wait, so that the main thread's samples add up to its time."""
    source = fetch_source(work, "libdivsufsort")
    work.run("cmake", "-S", source, "-B", "configured", timeout=900)
    regions = ["main", "divsufsort", "sort_typeBstar", "sssort", "trsort", "construct_SA",
               "sufcheck"]
    sources = [source / "examples/suftest.c", *source.glob("lib/*.c")]
    build(work, sources, [path.name for path in sources], regions, "-fopenmp", "-DHAVE_CONFIG_H",
          "-DNDEBUG", f"-I{source}/include", "-Iconfigured/include", link=["-fopenmp"])
    choice = random.Random(1)
    words = ["".join(choice.choices("etaoinshrdlucmfw", k=choice.randint(2, 9)))
             for _ in range(50_000)]
    (work / "text").write_text(" ".join(choice.choices(words, k=10_000_000)))
    team = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "active", "OMP_PROC_BIND": "true"}
    judge(work, table, "libdivsufsort, 2 threads", regions,
          lambda *command: work.run(*command, "text", env=team, timeout=900), rounds=3)

"""What one region costs, in each mode."""
from pathlib import Path

from bench.harness import PROGRAMS, RUN_MODES, SOFTWARE_EVENTS, row
from support.released import LATEST, build_released
from support.tracefs import WITH_TRACEFS
from support.workspace import Workspace, by_name

TRACY, NVTX = Path("/opt/perfregion-tracy"), Path("/opt/perfregion-nvtx")
PAPI_EVENTS = "perf::TASK-CLOCK,perf::PAGE-FAULTS,perf::CONTEXT-SWITCHES"
HAND_STARTED = """rm -f ctl ack; mkfifo ctl ack; exec 8<>ctl 9<>ack; tool=$1; shift
    PERF_CTL_FD=8 PERF_ACK_FD=9 perf $tool --delay=-1 --control fd:8,9 -- "$@" 2>/dev/null"""
FLOOR = "two ordered reads"
STAT, RECORD = "stat -e task-clock", "record -e cpu-clock -g --no-bpf-event -o perf.data"


def idle(bench):
    by_clang = bench.build("edge.c", "edge-clang", compiler=bench.clang)
    found = bench.compare({name: bench.edge_of(1e6, "call", "region", program=program)
                           for name, program in (("GCC", bench.edge), ("Clang", by_clang))})
    for name, figures in found.items():
        row(f"Nothing collecting, {name}", figures["region"], figures["call"], "empty call", 1.2)


def gate(bench):
    def by_hand(tool, calls):
        return ["bash", "-c", HAND_STARTED, "bash", tool,
                *bench.edge_of(calls, "region", "handshake")]

    def launched(tool, *command):
        return ["perfregion", *tool.split(), "--", *command]

    found = bench.compare({
        "nested": launched(STAT, *bench.edge_of(1e6, "call", "nested")),
        "hand stat": by_hand(STAT, 500), "hand record": by_hand(RECORD, 100),
        "forced": launched(STAT.replace(" ", " --handshake ", 1), *bench.edge_of(500, "region")),
        "stat": launched(STAT, *bench.edge_of(5000, "region")),
        "record": launched(RECORD, *bench.edge_of(2000, "region"))})
    by_hand_stat = found["hand stat"]["handshake"], "hand-written handshake"
    row("Nested, under perf", found["nested"]["nested"], found["nested"]["call"], "empty call", 5)
    row("Outermost, hand-started perf", found["hand stat"]["region"], *by_hand_stat, 1.1)
    row("Outermost, `stat --handshake`", found["forced"]["region"], *by_hand_stat, 1.1)
    row(f"Outermost, `stat` ({found['stat']['region-switches']:.3f} context switches)",
        found["stat"]["region"], *by_hand_stat, cheaper_by=10)
    row("Outermost, `record -g`", found["record"]["region"], found["hand record"]["handshake"],
        "handshake under record", cheaper_by=10)


def check_peers_recorded(work):
    """A peer that cannot measure says nothing, and looks very cheap."""
    papi = "".join(path.read_text() for path in work.path.glob("papi_hl_output/*.json"))
    recorded = {"PAPI": all(event in papi for event in PAPI_EVENTS.split(",")),
                "uftrace": " region\n" in work.run("uftrace", "report").stdout,
                "XRay": any(path.stat().st_size > 1000 for path in work.path.glob("xray-log.*"))}
    for peer in recorded:
        if not recorded[peer]:
            raise SystemExit(f"{peer} recorded nothing on this machine, so its cost is unknown")


def run(bench):
    papi = bench.build("edge.c", "edge-papi", "-DWITH_PAPI", PROGRAMS / "papi_any_cpu.c",
                       link=["-lpapi"])
    uftrace = bench.build("edge.c", "edge-uftrace", "-DWITH_UFTRACE", link=None)
    bench.work.run(bench.clang.cc, "-O2", "-D_GNU_SOURCE", "-DWITH_XRAY", "-fxray-instrument",
                   "-fxray-instruction-threshold=100000", PROGRAMS / "edge.c", "-o", "edge-xray")
    found = bench.compare({
        **{name: ["perfregion", "run", *options, *bench.edge_of(2e5, "clocks", "region")]
           for name, options in RUN_MODES.items()},
        "PAPI": ["env", f"PAPI_EVENTS={PAPI_EVENTS}", *bench.edge_of(5000, "region", program=papi)],
        "uftrace": ["uftrace", "record", "--no-libcall", "--no-event", "-P", "^region$",
                    *bench.edge_of(1e5, "region", program=uftrace)],
        "XRay": ["env", "XRAY_OPTIONS=patch_premain=true xray_mode=xray-basic",
                 "XRAY_BASIC_OPTIONS=func_duration_threshold_us=0",
                 *bench.edge_of(1e4, "region", program="./edge-xray")]})
    check_peers_recorded(bench.work)
    for name, at_most in zip(RUN_MODES, (1.15, 1.3, None, None)):
        row(f"`run {name}`".replace(" with 3 counters`", "` with 3 counters"),
            found[name]["region"], found[name]["clocks"], FLOOR, at_most)
    traced = found["-e none --trace"]["region"]
    row("`run -e none --trace`", traced, found["uftrace"]["region"], "uftrace", cheaper_by=3)
    row("`run -e none --trace`", traced, found["XRay"]["region"], "XRay", cheaper_by=0)
    row("`run` with 3 counters", found["with 3 counters"]["region"], found["PAPI"]["region"],
        "PAPI", cheaper_by=25)


def left_out(bench):
    cases = {"`run --skip`": (["run", "--skip", "region"], "region"),
             "`run --only`, inside a region": (["run", "--only", "loop_nested"], "nested"),
             "`stat --skip`": ([*STAT.split(), "--skip", "region"], "region")}
    found = bench.compare({name: ["perfregion", *words, "--", *bench.edge_of(1e6, "call", subject)]
                           for name, (words, subject) in cases.items()})
    for name, (_, subject) in cases.items():
        row(f"Left out by {name}", found[name][subject], found[name]["call"], "empty call", 1.5)


def system_calls_per_edge(bench, options):
    """As words for a row. Only root can count them, with tracefs mounted for the occasion."""
    calls = bench.scaled(2e5)
    result = bench.work.run(*WITH_TRACEFS, "perfregion", "run", *options, "perf", "stat", "-x,",
                            "-e", "raw_syscalls:sys_enter", bench.edge, calls, 0, "region",
                            status=None)
    counts = [line.split(",")[0] for line in result.stderr.splitlines() if ",raw_syscalls" in line]
    return f" ({int(counts[0]) / (2 * 15 * calls):.5f} system calls an edge)" if counts else ""


def events(bench):
    lists = {"3": ["-e", SOFTWARE_EVENTS], "`-e page-faults`": ["-e", "page-faults"],
             "`-M waits`": ["-e", SOFTWARE_EVENTS, "-M", "waits"],
             "`-M memory`": ["-e", SOFTWARE_EVENTS, "-M", "memory"]}
    found = bench.compare({name: ["perfregion", "run", *options, *bench.edge_of(2e5, "region")]
                           for name, options in lists.items()})
    for name, options in list(lists.items())[1:]:
        row(f"`run` with {name}{system_calls_per_edge(bench, options)}", found[name]["region"],
            found["3"]["region"], "3 counters")
    allocate = [bench.build("allocate.c", "allocate", compiler=bench.gcc), bench.scaled(5e5)]
    found = bench.compare_best({events: ["perfregion", "run", "-e", events, *allocate]
                                for events in ("none", "allocations")})
    row("`malloc` and `free`, counted", found["allocations"]["pair"], found["none"]["pair"],
        "not counted", 1.1)


def budget(bench):
    found = bench.compare({name: ["perfregion", "run", "--budget", 5, *options,
                                  *bench.edge_of(1e6, "call", "region")]
                           for name, options in (("-e none", ["-e", "none"]), ("3 counters", []))})
    for name, figures in found.items():
        row(f"Switched off by `--budget 5`, {name}", figures["region"], figures["call"],
            "empty call", 1.5)


def marks(bench):
    flags = ["-DWITH_OTHER_MARKS", "-fplugin-arg-perfregion-calls=called", PROGRAMS / "fortran.f90",
             "-fplugin-arg-perfregion-functions=in_fortran"]
    nvtx = next(NVTX.rglob("nvtx3/nvToolsExt.h"), None)
    subjects = {"called": ("from `calls=`", 1.1), "fortran": ("in Fortran", 1.1),
                **({"nvtx": ("from `--marks nvtx`", 2)} if nvtx else {})}
    program = bench.build("edge.c", "edge-marks", *flags, compiler=bench.gcc,
                          *(["-DWITH_NVTX", f"-I{nvtx.parents[1]}"] if nvtx else []))
    found = bench.compare({"run": ["perfregion", "run", "--marks", "nvtx",
                                   *bench.edge_of(2e5, "region", *subjects, program=program)]})
    for subject, (what, at_most) in subjects.items():
        row(f"A region {what}, under `run`", found["run"][subject], found["run"]["region"],
            "a marked function", at_most)


def short_threads(bench):
    found = bench.compare({"plain": bench.edge_of(200, "thread"),
                           **{name: ["perfregion", "run", *RUN_MODES[name],
                                     *bench.edge_of(200, "thread")]
                              for name in ("-e none", "with 3 counters")}})
    for name in list(found)[1:]:
        row(f"A thread that enters one region, {name}", found[name]["thread"],
            found["plain"]["thread"], "nothing collecting", 2)


def tracy(bench):
    """With no viewer, so it only queues its zones; in a network of its own, where it finds none."""
    if not TRACY.exists():
        print("| Tracy's client is not installed | | | | |")
        return
    program = bench.build("edge.c", "edge-tracy", "-DWITH_TRACY", "-DTRACY_ENABLE",
                          f"-I{TRACY}/include/tracy",
                          link=[*TRACY.glob("lib/libTracyClient.so.*.*"),
                                f"-Wl,-rpath,{TRACY}/lib"])
    whole = ["env", "WHOLE_PROCESS=1", "TRACY_NO_SYS_TRACE=1", "TRACY_NO_INVARIANT_CHECK=1"]
    found = bench.compare({
        "Tracy": ["unshare", "-rn", *whole, *bench.edge_of(1e5, "region", program=program)],
        "ours": [*whole, "perfregion", "run", "-e", "none", "--trace",
                 *bench.edge_of(1e5, "region")]})
    row("`run -e none --trace`, CPU time of the whole process", found["ours"]["region"],
        found["Tracy"]["region"], "Tracy")


def released(bench):
    """Each build runs the program that its own plugin compiled, with its own launcher."""
    old = Workspace(bench.work.path,
                    build_released(bench.work, LATEST, "RelWithDebInfo", bench.gcc.cc))
    builds = {"now": (bench.work.perfregion, bench.edge),
              "then": (old.perfregion, old.compile(PROGRAMS / "edge.c", "-D_GNU_SOURCE",
                                                   compiler=bench.gcc, output="edge-released"))}
    modes = {"Nothing collecting": ([], 1e6, "region"),
             "Nested, under perf": (STAT.split(), 1e6, "nested"),
             "`stat`": (STAT.split(), 5000, "region"),
             "`stat --handshake`": ([*STAT.split(), "--handshake"], 500, "region"),
             "`record -g`": (RECORD.split(), 2000, "region"),
             **{f"`run` {name}": (["run", *options], 2e5, "region")
                for name, options in RUN_MODES.items()}}
    for name, (words, calls, subject) in modes.items():
        clocks = ["clocks", "bare"] if "run" in words else []
        found = bench.compare_best({
            build: [*([launcher, *words, "--"] if words else []),
                    *bench.edge_of(calls, subject, *clocks, program=program)]
            for build, (launcher, program) in builds.items()})
        now, then = found["now"][subject], found["then"][subject]
        row(name, now, then, LATEST, None if clocks else 1.03)
        if clocks:  # That release did not order its reads.
            fences = found["then"]["clocks"] - found["then"]["bare"]
            row("The same", now, then + fences, f"{LATEST} plus the cost of ordering", 1.03)


def net_time(bench):
    program = bench.build("../../report/programs/children.c", "children")
    calls = bench.scaled(1e6)

    def loops(options, kind, steps):
        bench.work.run("perfregion", "run", *options, program, calls, kind, steps)
        found = by_name(bench.work.report()["regions"])
        return found["marked"]["net_ns"], found["plain"]["total_ns"]

    for kind in ("parallel", "serial"):
        steps = round(100 * 100 * calls / loops([], kind, 100)[1])  # for children of 100 ns
        for name, options in RUN_MODES.items():
            rounds = sorted((loops(options, kind, steps) for _ in range(bench.rounds)),
                            key=lambda pair: pair[0] / pair[1])
            row(f"Net time over 100 ns children of {kind} work, {name}", *rounds[len(rounds) // 2],
                "children unmarked", within=0.15)


def attached(bench):
    visited = bench.build("visited.c", "visited", compiler=bench.gcc)
    launcher, calls = ["perfregion", "run", "-e", SOFTWARE_EVENTS], bench.scaled(2e5)
    found = bench.compare({
        "launched": [*launcher, visited, 1, calls], "attached": [visited, 1, calls, *launcher],
        "crowd": [visited, 64, 1, *launcher],
        "opted in": ["env", "PERFREGION_ATTACH=1", *bench.edge_of(1e6, "call", "region")]})
    row("`run -p` with 3 counters", found["attached"]["region"], found["launched"]["region"],
        "launched", 1.05)
    row("Attaching to 64 threads", found["crowd"]["attach"], 100e6, "the limit", 1)
    row("Nothing collecting, `PERFREGION_ATTACH=1`", found["opted in"]["region"],
        found["opted in"]["call"], "empty call", 1.2)


def threads(bench):
    for name, options in RUN_MODES.items():
        found = bench.compare({count: ["perfregion", "run", *options,
                                       *bench.edge_of(2e5, "region", threads=count)]
                               for count in (1, 2)}, 3)
        row(f"Two threads, {name}", found[2]["region"], found[1]["region"], "one thread", 1.15)

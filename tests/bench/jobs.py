"""What measuring costs a whole job, or a build."""
from bench.harness import PROGRAMS, row
from support.openmp import openmp_flags
from support.released import LATEST, build_released
from support.workspace import Workspace


def server(bench):
    command = [bench.build("server.c", "server"), bench.scaled(2e4)]
    found = bench.compare({"default": ["perfregion", "run", *command],
                           "none": ["perfregion", "run", "-e", "none", *command]}, 3)
    row("A server's 10 us request that sleeps once, default events", found["default"]["request"],
        found["none"]["request"], "`-e none`", 1.1)


def heap(bench):
    program = bench.build("allocate.c", "allocate", compiler=bench.gcc)
    for threads in (1, 2):
        allocate = [program, bench.scaled(5e4), threads]
        found = bench.compare({
            "plain": allocate, "ours": ["perfregion", "run", "-e", "none", "-M", "heap", *allocate],
            "heaptrack": ["sh", "-c", 'heaptrack -o tracked "$@" 2>&1 | grep "^pair "', "sh",
                          *allocate]})
        ours, theirs = (found[name]["pair"] - found["plain"]["pair"]
                        for name in ("ours", "heaptrack"))
        row(f"What `-M heap` adds to `malloc` and `free`, threads: {threads}", ours, theirs,
            "heaptrack", cheaper_by=3)


def holders(bench):
    """The last release sampled waits too, but looked for no holder."""
    old = Workspace(bench.work.path,
                    build_released(bench.work, LATEST, "RelWithDebInfo", bench.gcc.cc))
    found = bench.compare({
        name: [work.perfregion, "run", "--sample-waits",
               work.compile(PROGRAMS / "contended.c", output=f"contended-{name}"),
               bench.scaled(2000)] for name, work in (("now", bench.work), ("then", old))}, 3)
    row("Three threads that wait for one lock, `run --sample-waits`", found["now"]["turn"],
        found["then"]["turn"], f"{LATEST}, which finds no holders", 1.03)


def jobs(bench):
    marked = bench.build("jobs.c", "jobs", compiler=bench.gcc, link=["-lperfregion", "-lcjson"])
    plain = bench.build("jobs.c", "jobs-plain", link=["-lcjson"])

    # Many short rounds, since a shared machine's speed drifts by more than is being measured.
    def run_job(*arguments, **launchers):
        found = bench.compare({"plain": [plain, *arguments],
                               **{name: [*launcher, marked, *arguments]
                                  for name, launcher in launchers.items()}}, 12)
        return {name: figures["job"] for name, figures in found.items()}

    found = run_job("parse", bench.scaled(5000),
                    run=["perfregion", "run", "--sample=1000", "--trace"])
    row("JSON parse, `run --sample=1000 --trace`", found["run"], found["plain"], "plain", 1.05)
    per_page = float(bench.work.run(plain, "fault", 10, 4000).stdout.split()[1]) / 4000
    found = run_job("fault", bench.scaled(20), int(10e6 / per_page), run=["perfregion", "run"],
                    perf=["perf", "stat", "-e", "page-faults"])
    row("Page faults in 10 ms regions, `run`", found["run"], found["plain"], "plain", 1.05)
    row("The same", found["run"], found["perf"], "`perf stat -e page-faults`")


def coroutines(bench):
    for name, compiler in (("GCC", bench.gcc), ("Clang", bench.clang)):
        marked = bench.build("coroutine.cc", "coroutine", "-std=c++20", compiler=compiler)
        plain = bench.build("coroutine.cc", "coroutine-plain", "-std=c++20", driver=compiler.cxx)
        turns = bench.scaled(5e4)
        found = bench.compare_best({"plain": [plain, turns], "idle": [marked, turns],
                                    "run": ["perfregion", "run", marked, turns]})
        for figure, what in (("empty", "only yields"), ("working", "works between yields")):
            row(f"Nothing collecting, a coroutine that {what}, {name}", found["idle"][figure],
                found["plain"][figure], "plain", 1.03)
        row(f"Suspending and resuming under `run`, {name}", found["run"]["empty"],
            found["run"]["region"], "an empty region", 2)


def openmp(bench):
    for name, compiler in (("GCC", bench.gcc), ("Clang", bench.clang)):
        # In either build, a loop that lands across two cache lines takes half as long again.
        flags = [*openmp_flags(bench.work, compiler), "-falign-loops=64"]
        marked = bench.build("team.c", "team", *flags, compiler=compiler)
        plain = bench.build("team.c", "team-plain", *flags, driver=compiler.cc)
        calls = bench.scaled(200)
        found = bench.compare_best({"plain": [plain, calls], "idle": [marked, calls],
                                    "run": ["perfregion", "run", marked, calls]})
        row(f"Nothing collecting, an OpenMP loop, {name}", found["idle"]["loop"],
            found["plain"]["loop"], "plain", 1.03)
        row(f"Nothing collecting, an empty OpenMP task, {name}", found["idle"]["task"],
            found["plain"]["task"], "plain")
        row(f"An OpenMP loop under `run`, {name}", found["run"]["loop"], found["plain"]["loop"],
            "plain")


def start_up(bench):
    for name, compiler in (("GCC", bench.gcc), ("Clang", bench.clang)):
        command = [compiler.cxx, "-O2", "-c", PROGRAMS / "unannotated.cc"]
        found = bench.compare({"plain": command,
                               "plugin": [*command, f"-fplugin={bench.work.plugin}"]}, 2)
        row(f"Compiling with no annotations, {name}", found["plugin"]["wall"],
            found["plain"]["wall"], "no plugin", 1.03)
    trivial = [bench.edge, 1, 0, "region"]
    found = bench.compare({"run": ["perfregion", "run", *trivial],
                           "perf": ["perf", "stat", *trivial]}, 10)
    row("A trivial program under `run`", found["run"]["wall"], found["perf"]["wall"],
        "`perf stat`", 1)

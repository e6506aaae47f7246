"""Probes on whole programs, beside XRay and uftrace."""
import re
import shutil

from bench.harness import row, show_size
from support.outside import PROGRAMS, plugin_flags
from support.workspace import by_name

FOR_XRAY = ["-fxray-instrument", "-fxray-instruction-threshold=1"]
FOR_UFTRACE = ["-fpatchable-function-entry=5"]
# With that flag, GCC 12's inline functions of C++ do not link.
FOR_UFTRACE_IN_CXX = ["-pg", "-mfentry", "-mnop-mcount", "-fno-pie", "-no-pie"]
# Each peer stores only calls of a millisecond or more, so the disk has no part in its cost.
XRAY = ["env", "XRAY_OPTIONS=patch_premain=true xray_mode=xray-basic",
        "XRAY_BASIC_OPTIONS=func_duration_threshold_us=1000"]
UFTRACE = ["uftrace", "record", "--no-libcall", "--no-event", "-t", "1ms", "-P", "."]
STOPWATCH = ["bash", "-c", 'start=${EPOCHREALTIME/./}; "$@" >/dev/null 2>&1 && '
             'echo job $(((${EPOCHREALTIME/./} - start) * 1000))', "bash"]


def code_bytes(work, program):
    return int(re.search(r"^\.text +(\d+)", work.run("size", "-A", program).stdout, re.M)[1])


def compare_builds(bench, name, program, compiler):
    work, has_xray = bench.work, compiler is bench.clang
    seconds = program.build(work, compiler, {"plain": [], "probed": plugin_flags(work, "probes")})
    program.build(work, compiler, {
        "marked": plugin_flags(work, "functions=*"),
        "peer": FOR_XRAY if has_xray else
        FOR_UFTRACE_IN_CXX if program.driver(compiler) == compiler.cxx else FOR_UFTRACE})

    def timed(build, *options):
        """The launcher's own start and its report are left out."""
        return [*(["perfregion", "run", *options] if options else []), *STOPWATCH, f"./{build}",
                *program.job]

    commands = {"plain": timed("plain"), "asleep": timed("probed"),
                "all": timed("probed", "--probe", "*"),
                "one": timed("probed", "--probe", program.slow_function, "-o", "one.data"),
                "idle": timed("marked"), "budget": timed("marked", "--budget", 5),
                "peer": timed("peer")}
    found = {mode: figures["job"] for mode, figures in bench.compare_best(commands).items()}
    one = by_name(work.report("one.data")["regions"])[program.slow_function]
    if one["total_ns"] < 10_000 * one["calls"]:
        raise SystemExit(f"the calls of {program.slow_function} are shorter than 10 us")
    for mode, what, at_most in (("asleep", "asleep", 1.05), ("all", "`run --probe '*'`", 1.15),
                                ("one", f"`run --probe {program.slow_function}`", 1.06)):
        row(f"{name}, {what}", found[mode], found["plain"], "plain", at_most)
    row(f"{name}, size of the code", code_bytes(work, "probed"), code_bytes(work, "plain"), "plain",
        1.2, show=show_size)
    row(f"{name}, compiling", seconds["probed"] * 1e9, seconds["plain"] * 1e9, "plain", 1.15)
    row(f"{name}, `functions=*` under `--budget 5`", found["budget"], found["idle"], "idle", 1.2)

    peer, awake = ("XRay", XRAY) if has_xray else ("uftrace", UFTRACE)
    traced = float(work.run(*STOPWATCH, *awake, "./peer", *program.job,
                            timeout=1800).stdout.split()[1])
    if not (any(path.stat().st_size > 64 for path in work.path.glob("xray-log.peer.*")) if has_xray
            else " main\n" in work.run("uftrace", "report").stdout):
        raise SystemExit(f"{peer} recorded nothing of {name}, so its cost is unknown")
    row(f"{name}, built for {peer} instead, asleep", found["peer"], found["plain"], "plain")
    row(f"{name}, under {peer} instead", traced, found["plain"], "plain")
    row(f"{name}, size of the code for {peer}", code_bytes(work, "peer"), code_bytes(work, "plain"),
        "plain", show=show_size)


def probes(bench):
    for name, fetch in PROGRAMS.items():
        program = fetch(bench.work)
        for family, compiler in (("GCC", bench.gcc), ("Clang", bench.clang)):
            compare_builds(bench, f"{name}, {family}", program, compiler)
        for path in bench.work.path.glob("xray-log.*"):
            path.unlink()
        shutil.rmtree(bench.work / "uftrace.data")

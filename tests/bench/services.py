"""Attaching to a service, and staying for long."""
import contextlib
import os
import statistics
import time
from collections import defaultdict
from pathlib import Path
from subprocess import DEVNULL, PIPE

from bench.harness import row, show_size
from support.gate import children_of
from support.service import Attached


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def bytes_in(directory):
    sizes = []
    for path in directory.iterdir():
        with contextlib.suppress(FileNotFoundError):  # the oldest part of the trace
            sizes.append(path.stat().st_size)
    return sum(sizes)


def endurance(bench):
    """Ten minutes of `--trace-last 1s`: the means of the last minute, against the first."""
    minute = bench.scaled(60)
    readings = defaultdict(list)
    with bench.work.start("perfregion", "run", "--trace-last", "1s", "-o", "endurance.data",
                          bench.build("steady.c", "steady"), stdin=PIPE) as launcher:
        program = int(launcher.stdout.readline())
        time.sleep(2)  # until the trace is as long as it gets
        end = time.monotonic() + 10 * minute
        while time.monotonic() < end:
            readings["disk"].append(bytes_in(bench.work / "endurance.data"))
            readings["the program's memory"].append(resident_bytes(program))
            readings["the launcher's memory"].append(resident_bytes(launcher.pid))
            time.sleep(0.1)
        launcher.communicate()
    for what, sizes in readings.items():
        tenth = len(sizes) // 10
        row(f"The tenth minute of `--trace-last 1s`, {what}", statistics.mean(sizes[-tenth:]),
            statistics.mean(sizes[:tenth]), "the first", 1.1, show=show_size)


@contextlib.contextmanager
def running_service(bench, workers):
    with bench.work.start(bench.build("service.c", "service", compiler=bench.gcc), workers,
                          stdin=PIPE) as process:
        process.stdout.readline()
        yield process.pid


def cpu_ns(pid):
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def family_of(pid):
    return [pid, *(member for child in children_of(pid) for member in family_of(child))]


def service(bench):
    times = []
    with running_service(bench, 64) as pid:
        for _ in range(bench.rounds):
            start = time.perf_counter_ns()
            with Attached(bench.work, pid, "run") as launcher:
                times.append(time.perf_counter_ns() - start)
                launcher.detach()
    row("Attaching to 64 workers", statistics.median(times), 1e9, "the limit", 1)
    seconds = 5 * bench.scale
    with bench.work.start("perfregion", "run", bench.work / "service", 4, stdin=PIPE) as launcher:
        launcher.stdout.readline()
        before = cpu_ns(launcher.pid)
        time.sleep(seconds)
        row("All of the launcher's CPU time, with the history of 5 processes",
            cpu_ns(launcher.pid) - before, seconds * 1e7, "1% of the run", 1)
        launcher.communicate()


def thread_per_request(bench):
    """Ten minutes of `top -p` and `run -p`: the last minute, against the first."""
    minute = bench.scaled(60)
    with contextlib.ExitStack() as stack:
        launchers = {command: stack.enter_context(Attached(
            bench.work, stack.enter_context(running_service(bench, 0)), command,
            stdout=DEVNULL)).process.pid for command in ("top", "run")}
        readings = defaultdict(list)
        for seconds in (0, minute, 8 * minute, minute):
            time.sleep(seconds)
            for command, pid in launchers.items():
                family = family_of(pid)  # top collects in a child
                readings[command].append((sum(map(cpu_ns, family)),
                                          sum(map(resident_bytes, family))))
    for command, found in readings.items():
        cpu, memory = zip(*found)
        what = f"The tenth minute of `{command} -p` on a thread for each request"
        row(f"{what}, CPU time", cpu[3] - cpu[2], cpu[1] - cpu[0], "the first", 1.2)
        row("The same", cpu[3] - cpu[2], minute * 1e9, "the minute", 0.05)
        row(f"{what}, memory", memory[3], memory[1], "the first", 1.2, show=show_size)

"""Runs one scenario of a program built on scenario.h under some kind of measurement, and checks
whatever that kind can tell."""
import json
from collections import Counter
from functools import cached_property

from support.workspace import by_name, calls_by_name

GATE_MODES = ("stat", "handshake")
LAUNCHER_MODES = ("run", "trace", "sample")
PROFILE_MODES = (*LAUNCHER_MODES, "environment")
ALL_MODES = (*GATE_MODES, *PROFILE_MODES, "in-process")


class Program:
    """One source, built when first needed: with the in-process trace, or without."""

    def __init__(self, work, source, *flags, **options):
        self.work, self.source, self.flags, self.options = work, source, flags, options
        self.built = {}

    def path(self, mode=None):
        traced = mode == "in-process"
        if traced not in self.built:
            self.built[traced] = self.work.compile(
                self.source, "-D_GNU_SOURCE", "-no-pie", *self.flags,
                *["-DSCENARIO_TRACES_ITSELF"] * traced,
                output=f"{self.source.stem}-{id(self):x}{'-traced' * traced}",
                link=["-lperfregion-profile"] * traced + ["-lperfregion"], **self.options)
        return self.built[traced]

    @cached_property
    def symbols(self):
        return self.work.run("nm", "--demangle", self.path()).stdout.splitlines()

    def breakpoint(self, function):
        address, = (line.split()[0] for line in self.symbols
                    if line.endswith((f" {function}", f" {function}()")))
        return f"mem:0x{address}:xu"


def complete_events(trace):
    """One for each call: of a call that was suspended, the first of its pair."""
    return [event for event in json.loads(trace)["traceEvents"]
            if event["ph"] in "Xb" and event["cat"] == "region"]


class Outcome:
    def __init__(self, work, mode, program, *arguments, status=0, env=None, shell="", **options):
        self.work, self.mode = work, mode
        env = dict(env or {})
        launcher = []
        if mode in GATE_MODES:
            launcher = [work.perfregion, "stat", *["--handshake"] * (mode == "handshake"), "-x,",
                        "-o", "counts.csv", "-e", program.breakpoint("inside"),
                        "-e", program.breakpoint("outside"), "--"]
        elif mode in LAUNCHER_MODES:
            launcher = [work.perfregion, "run", *[f"--{mode}"] * (mode != "run")]
        elif mode == "environment":
            env["PERFREGION_OUTPUT"] = "perfregion.data"
        # The shell keeps the program's stderr apart from the launcher's.
        self.result = work.run(*launcher, "sh", "-c", f'{shell}\nexec "$0" "$@" 2>stderr.txt',
                               program.path(mode), *arguments, env=env, status=None, **options)
        self.warnings = (work / "stderr.txt").read_text(errors="replace").splitlines()
        assert self.result.returncode == status, f"{self.warnings}\n{self.result.stderr}"

    @cached_property
    def report(self):
        return self.work.report() if self.mode in PROFILE_MODES else None

    def paths(self):
        names = {region["id"]: region["name"] for region in self.report["regions"]}
        return sorted("/".join(names[id] for id in node["path"]) for node in self.report["tree"])

    def traced_calls(self):
        if self.mode == "trace":
            traces = [self.work.run(self.work.perfregion, "report", "-f", "trace").stdout]
        else:
            traces = [path.read_text() for path in self.work.path.glob("trace-*.json")]
        return Counter(event["name"] for trace in traces for event in complete_events(trace))

    def perf_counts(self):
        lines = (self.work / "counts.csv").read_text().splitlines()
        counts = [line.split(",")[0] for line in lines if ",mem:" in line]
        return [0 if count == "<not counted>" else int(count) for count in counts]

    def expect(self, calls, inside, abandoned=None, untraced=None, warning=None, stdout="done\n"):
        assert self.result.stdout == stdout
        assert [bool(warning) and warning in line for line in self.warnings] == \
            [True] * bool(warning), self.warnings
        return self.expect_calls(calls, inside, abandoned, untraced)

    def expect_calls(self, calls, inside, abandoned=None, untraced=None):
        """`untraced` are the calls that the trace cannot hold, as past its depth limit."""
        if self.mode in GATE_MODES:
            assert self.perf_counts() == [inside, 0]
        if self.report:
            regions = by_name(self.report["regions"])
            assert calls_by_name(self.report) == calls
            assert {name: region["abandoned"] for name, region in regions.items()
                    if region["abandoned"]} == (abandoned or {})
        if self.mode in ("trace", "in-process"):
            assert self.traced_calls() == Counter(calls) - Counter(untraced)
        return self

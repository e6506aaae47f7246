"""On real code bases, suggest, a rebuild with its flag, and run agree with perf; and --budget
agrees with timing every call."""
import json
import re
from statistics import median

import pytest

from long.long_code_bases import DUKTAPE, PROGRAMS
from long.long_openmp import GCC_SOURCE
from support.compilers import SOURCE
from support.needs import need
from support.workspace import by_name, calls_by_name


class Subject:
    """A program that reads its standard input, and what perf and suggest make of it."""

    def __init__(self, work, compiler, sources, input_path):
        need("perf", "linux-perf")
        self.work, self.compiler, self.sources, self.input = work, compiler, sources, input_path
        plain = work.compile(*sources, output="plain", driver=compiler.cc, link=["-lm"])
        self.answer = self.run("perf", "record", "-e", "cpu-clock", "--no-bpf-event", "-o",
                               "perf.data", plain)
        self.by_perf = re.findall(r"\[\.\] (\w+)", work.run(
            "perf", "report", "-i", "perf.data", "--stdio", "--sort=symbol", "--dsos=plain").stdout)
        output = self.run(work.perfregion, "suggest", "-f", "json", "sh", "-c",
                          f"{plain} >/dev/null")
        self.too_short = {name: float(percent) for name, percent in re.findall(
            r"(\w+) \(([\d.]+)%\)", self.stderr.partition("Too short to time")[2])}
        self.suggestion = json.loads(output)
        self.suggested = [function["name"] for function in self.suggestion["functions"]]
        assert sum(function["self_percent"] for function in self.suggestion["functions"]) > 70
        assert set(self.by_perf[:3]) <= {*self.suggested, *self.too_short}

    def run(self, *command):
        self.stderr = self.work.run("sh", "-c", 'exec "$@" <"$0" >output', self.input, *command,
                                    timeout=600).stderr
        return (self.work / "output").read_bytes()

    def mark(self, flag):
        self.marked = self.work.compile(*self.sources, flag, output="marked",
                                        compiler=self.compiler, link=["-lperfregion", "-lm"])

    def measure(self, *options):
        assert self.run(self.work.perfregion, "run", "-e", "task-clock", *options, self.marked) == \
            self.answer
        return self.work.report()

    def measure_suggested(self):
        """Their calls are long enough to time, and cost the run under 5% at 100 ns each."""
        self.mark(self.suggestion["flag"])
        regions = self.measure()["regions"]
        print({region["name"]: region["net_ns"] // region["calls"] for region in regions})
        assert {region["name"] for region in regions} == set(self.suggested)
        assert all(region["net_ns"] > 100 * region["calls"] for region in regions)
        assert 100 * sum(region["calls"] for region in regions) < \
            0.05 * max(region["net_ns"] for region in regions)

    def ranked_by_self(self):
        table = self.work.run(self.work.perfregion, "report", "--flat", "--sort=self").stdout
        return [row.split()[0] for row in table.split("\n\n")[1].splitlines()[1:]]

    def net_shares(self, *options):
        """The middle of five runs, each as a part of that run's CPU time, which is what samples
        see. A region that was switched off and has no sample counts as 0."""
        def shares(regions):
            times = {name: region["net_counters"]["task-clock"] or 0
                     for name, region in by_name(regions).items()}
            return {name: ns / times["main"] for name, ns in times.items()}

        runs = [shares(self.measure(*options)["regions"]) for _ in range(5)]
        return {name: median(run[name] for run in runs) for name in runs[0]}


def test_zlib(work, compiler):
    work.run("tar", "-xf", need(GCC_SOURCE, "gcc-12-source"), "--strip-components=1", "--wildcards",
             "*/zlib/*", timeout=600)
    sources = [path for path in work.path.glob("zlib/*.c")
               if path.name not in ("example.c", "minigzip.c")]
    (work / "text").write_bytes(b"".join(path.read_bytes() for path in sorted(sources)) * 100)
    zlib = Subject(work, compiler, [*sources, work / "zlib/test/minigzip.c", "-w",
                                    f"-I{work / 'zlib'}", "-DHAVE_UNISTD_H"], work / "text")
    zlib.measure_suggested()
    assert zlib.suggested[0] == zlib.ranked_by_self()[0]
    hottest = zlib.by_perf[0]

    zlib.mark("-fplugin-arg-perfregion-functions=*")
    exact, estimated = zlib.net_shares(), zlib.net_shares("--budget", 5)
    assert by_name(work.report()["regions"])[hottest]["estimated"]
    heaviest = sorted(exact, key=exact.get)[-10:]
    print(compiler, {name: round(estimated[name] / exact[name], 3) for name in heaviest})
    assert [estimated[name] for name in heaviest] == \
        pytest.approx([exact[name] for name in heaviest], rel=0.15)
    assert 100 * estimated[hottest] == pytest.approx(zlib.too_short[hottest], rel=0.15)


def test_duktape(work, compiler):
    """Its hottest functions last a few nanoseconds, so suggest gives their callers."""
    need(DUKTAPE, "duktape-dev")
    duktape = Subject(work, compiler, [DUKTAPE / "duktape.c", PROGRAMS / "interpret.c", "-O1",
                                       f"-I{DUKTAPE}"], SOURCE / "tests/bench/programs/work.js")
    duktape.measure_suggested()

    duktape.mark(f"{duktape.suggestion['flag']},duk_hobject_find_entry")
    exact = calls_by_name(duktape.measure())
    within_budget = duktape.measure("--budget", 5)["regions"]
    assert any(region["switched_off"] for region in within_budget)
    for region in within_budget:
        calls = exact[region["name"]]
        assert region["calls"] <= calls if region["switched_off"] else region["calls"] == calls

"""On a real code base, suggest, a rebuild with its flag, and run agree with perf; and
--budget agrees with timing every call."""
import json
import re
from statistics import median

import pytest

from long.long_code_bases import DUKTAPE, PROGRAMS
from support.needs import need
from support.workspace import calls_by_name

SCRIPT = """var total = 0;
for (var round = 0; round < 30; round++) {
    var table = {};
    for (var i = 0; i < 3000; i++)
        table["key " + i] = [i, i * round];
    for (var key in table)
        for (var j = 0; j < 10; j++)
            total += table[key][1] % (j + 2);
}
total"""


def test_duktape(work, compiler):
    need(DUKTAPE, "duktape-dev")
    need("perf", "linux-perf")

    def build(output, *flags, **options):
        return work.compile(DUKTAPE / "duktape.c", PROGRAMS / "interpret.c", f"-I{DUKTAPE}", "-O1",
                            *flags, output=output, **options)

    def run(*command):
        return work.run(*command, input=SCRIPT, timeout=600).stdout

    plain = build("plain", driver=compiler.cc, link=["-lm"])
    answer = run("perf", "record", "-e", "cpu-clock", "--no-bpf-event", "-o", "perf.data", plain)
    by_perf = re.findall(r"\[\.\] (\w+)", work.run(
        "perf", "report", "-i", "perf.data", "--stdio", "--sort=symbol", "--dsos=plain").stdout)

    suggestion = json.loads(run(work.perfregion, "suggest", "-f", "json", plain))
    suggested = [function["name"] for function in suggestion["functions"]]

    marked = build("marked", suggestion["flag"], compiler=compiler, link=["-lperfregion", "-lm"])
    assert run(work.perfregion, "run", "-e", "none", marked) == answer
    table = work.run(work.perfregion, "report", "--flat", "--sort=self").stdout
    measured = re.findall(r"^(duk_\w+)", table, re.M)
    print(compiler, by_perf[:10], suggestion, table, sep="\n")

    assert set(by_perf[:3]) <= set(suggested) == set(measured)
    # The order can differ: perf gives a function none of its small callees' time, and all of that
    # of the functions inlined in it.
    assert set(by_perf[:2]) <= set(suggested[:5]) & set(measured[:5])
    assert sum(function["self_percent"] for function in suggestion["functions"]) > 70

    def net_times(*options):
        """The middle of five runs, each as a part of that run's heaviest region."""
        runs = []
        for _ in range(5):
            assert run(work.perfregion, "run", "-e", "none", *options, marked) == answer
            regions = work.report()["regions"]
            runs.append({region["name"]: region["net_ns"] / regions[0]["net_ns"]
                         for region in regions})
        return regions, {name: median(one[name] for one in runs) for name in runs[0]}

    (all_timed, exact), (some_timed, estimated) = net_times(), net_times("--budget", 5)
    print(exact, estimated, sep="\n")
    assert calls_by_name({"regions": some_timed}) == calls_by_name({"regions": all_timed})
    assert any(region["estimated"] for region in some_timed)
    assert estimated == pytest.approx(exact, rel=0.15)

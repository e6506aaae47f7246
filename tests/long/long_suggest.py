"""On a real code base, suggest, a rebuild with its flag, and run agree with perf."""
import json
import re

from long.long_code_bases import DUKTAPE, PROGRAMS
from support.needs import need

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

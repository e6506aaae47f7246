"""On outside code, probes change no result, and their figures agree with other tools'."""
import re
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import median

import pytest

from plugin.corpus import plugin_arguments
from support import outside
from support.needs import need
from support.workspace import Workspace, by_name

PROBES = plugin_arguments("probes")
CSMITH = Path("/usr/include/csmith")


@pytest.fixture(scope="module")
def built(module_work, compiler):
    """Gives a program's own workspace, which has ./plain and ./probed, and the program."""
    @cache
    def build(name):
        work = Workspace(Path(tempfile.mkdtemp(dir=module_work.path)), module_work.prefix)
        program = outside.PROGRAMS[name](work)
        debug = "-gdwarf-4"  # Valgrind 3.19 cannot read Clang's DWARF 5.
        program.build(work, compiler, {"plain": [debug],
                                       "probed": [debug, *outside.plugin_flags(work, "probes")]})
        return work, program

    return build


def whole_name(symbol):
    """Without a clone's suffix, callgrind's depth of recursion, or any parameters or types."""
    while (shorter := re.sub(r"\([^()]*\)( const)?|<[^<>]*>| \[.*", "", symbol)) != symbol:
        symbol = shorter
    return re.split(r"[.']", symbol.replace("::::", "::").rpartition(" ")[2].lstrip(":"))[0]


def sum_by_name(regions, figure):
    sums = Counter()
    for region in regions:
        sums[whole_name(region["name"])] += region[figure] or 0
    return sums


@pytest.mark.parametrize("name", outside.PROGRAMS)
def test_self_agrees_with_plain_perf(built, name):
    """A sample in a library counts for the function that called it, since that has the probe. The
    two tools see different runs, in which a function that waits for memory swings by 5 points. So
    each share is the median of eleven."""
    work, program = built(name)
    sampled, measured = [], []
    for _ in range(11):
        work.run(need("perf", "linux-perf"), "record", "-qNB", "-e", "cpu-clock", "--call-graph",
                 "dwarf,2048", "-F", 1999, "-o", "perf.data", "./plain", *program.job)
        stacks = work.run("perf", "script", "--no-inline", "-F", "ip,sym,dso").stdout.split("\n\n")
        sampled.append(Counter(
            whole_name(found[1]) for stack in stacks
            if (found := re.search(r"^\s*\w+ ((?:(?!@plt).)+) \(.*/plain\)$", stack, re.M))))
        work.run(work.perfregion, "run", "--probe", "*", "./probed", *program.job)
        measured.append(sum_by_name(work.report()["regions"], "net_self_ns"))

    def share(runs, function):
        return round(median(100 * run[function] / run.total() for run in runs), 1)

    heavy = {function: share(sampled, function) for function in sampled[0]
             if share(sampled, function) >= 5}
    ours = {function: share(measured, function) for function in heavy}
    print({function: (heavy[function], ours[function]) for function in heavy})
    assert heavy and ours == pytest.approx(heavy, abs=5)


@pytest.mark.parametrize("name", outside.PROGRAMS)
def test_calls_equal_callgrinds(built, name):
    """Both count the same run. A function that was split has pieces, which callgrind adds, and
    so has a destructor."""
    work, program = built(name)
    work.run(work.perfregion, "run", "-e", "none", "--probe", "*", "--budget", 100,
             need("valgrind"), "--tool=callgrind", "--compress-strings=no",
             "--callgrind-out-file=calls", "./probed", *program.short_job, timeout=900)
    theirs, split, callers, callees = Counter(), set(), None, None
    for kind, symbol, calls in re.findall(r"^(ob|cob|cfn)=(.*)(?:\ncalls=(\d+))?",
                                          (work / "calls").read_text(), re.M):
        if kind == "ob":
            callers = symbol
        if kind == "cfn" and callees == str(work / "probed"):  # Libraries use the same names.
            theirs[whole_name(symbol)] += int(calls)
            split |= {whole_name(symbol)} if re.search(r"\.(part|cold)", symbol) else set()
        callees = symbol if kind == "cob" else callers
    ours = {function: calls
            for function, calls in sum_by_name(work.report()["regions"], "calls").items()
            if function not in split and re.fullmatch(r"[\w:]+", function)}
    print(f"{len(ours)} functions, {sum(ours.values())} calls")
    assert len(ours) > 100 and ours == {function: theirs[function] for function in ours}


def test_kept_bytes_agree_with_heaptrack(built):
    """The script exits without closing Lua's state."""
    work, lua = built("Lua")
    work.run(need("heaptrack"), "-o", "tracked", "./plain", *lua.short_job)
    work.run("heaptrack_print", next(work.path.glob("tracked.*")), "--flamegraph-cost-type",
             "leaked", "-F", "stacks")
    theirs = sum(int(line.split()[-1]) for line in (work / "stacks").read_text().splitlines()
                 if re.search(r"(^|;)main\b", line))
    work.run(work.perfregion, "run", "-M", "heap", "--probe", "main", "./probed", *lua.short_job)
    assert theirs > 100_000
    assert by_name(work.report()["regions"])["main"]["counters"]["kept-bytes"] == \
        pytest.approx(theirs, rel=0.01)


def test_200_random_programs_give_their_checksums(work, compiler):
    need(CSMITH, "libcsmith-dev")
    checked = 0
    for seed in range(1, 400):
        work.run(need("csmith"), "--seed", seed, "--max-funcs", 6, "-o", "random.c")
        flags = ["-w", f"-I{CSMITH}", "-g0", "-fno-inline-functions-called-once"
                 if "gcc" in str(compiler) else "-fno-inline-functions"]
        plain = work.compile("random.c", *flags, output="plain", driver=compiler.cc, link=())
        expected = work.run("timeout", 0.2, plain, status=None)
        if expected.returncode:  # Some never end.
            continue
        probed = work.compile("random.c", *flags, *PROBES, compiler=compiler)
        assert work.run(probed).stdout == expected.stdout, seed
        assert work.run(work.perfregion, "run", "--probe", "*", probed).stdout == \
            expected.stdout, seed
        assert by_name(work.report()["regions"])["main"]["calls"] == 1
        if (checked := checked + 1) == 200:
            break
    assert checked == 200

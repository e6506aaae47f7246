"""SQLite's and LevelDB's own tests pass with probes, asleep and awake. Debian's sources of Lua and
Duktape have none."""
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import outside
from support.debian import leveldb_sources
from support.needs import need
from support.workspace import Workspace


def in_both_states(work, check):
    """`check` gets a workspace of its own, and the words to put before a command. Some of the tests
    count on being refused a file, so they do not run as root."""
    def run(state, launcher):
        (work / state).mkdir()
        return check(Workspace(work / state, work.prefix).as_normal_user("nobody"), launcher)

    with ThreadPoolExecutor() as pool:
        return list(pool.map(run, ["asleep", "awake"],
                             [[], [work.perfregion, "run", "--probe", "*", "--"]]))


def regions_measured(work):
    """SQLite's tests go down more paths than a report takes by default."""
    return work.run(work.perfregion, "report", "--flat", "-f", "csv", timeout=600,
                    env={"PERFREGION_REPORT_MEMORY": "8G"}).stdout.count("\n") - 1


def test_sqlite(work, compiler):
    """Debian raises the largest default page size, which one of the tests does not expect."""
    lib = work.prefix / "lib"
    source, tree = outside.configure_sqlite(work)
    work.run("make", "testfixture", f"CC={compiler.cc}", "OPTS=-DSQLITE_MAX_DEFAULT_PAGE_SIZE=8192",
             f"CFLAGS=-O2 -w -DSQLITE_OS_UNIX=1 {' '.join(outside.plugin_flags(work, 'probes'))}",
             f"LIBS=-L{lib} -Wl,-rpath,{lib} -lperfregion", cwd=tree,
             timeout=1800)

    def check(own, launcher):
        output = own.run(*launcher, tree / "testfixture", source / "test/veryquick.test", "-q",
                         status=None, timeout=3600).stdout
        errors, tests = map(int, re.findall(r"(\d+) errors out of (\d+) tests", output)[-1])
        print(f"{errors} errors in {tests} tests", *re.findall("!Failures.*", output))
        assert not launcher or regions_measured(own) > 1000
        return errors, tests > 200_000

    assert in_both_states(work, check) == [(0, True)] * 2


def test_leveldb(work, compiler):
    lib = work.prefix / "lib"
    need(Path("/usr/include/gmock"), "libgmock-dev")
    folder, sources, flags = leveldb_sources(work)
    sources += [folder / "helpers/memenv/memenv.cc", folder / "util/testutil.cc"]
    tests = [path for path in folder.glob("**/*_test.cc") if "windows" not in path.name]

    def compile_one(source, *more):
        work.run(compiler.cxx, "-w", *flags, *more, "-c", source, timeout=900)

    def link(test):
        work.run(compiler.cxx, f"{test.stem}.o", *(f"{source.stem}.o" for source in sources),
                 "-o", test.stem, f"-L{lib}", f"-Wl,-rpath,{lib}", "-lperfregion", "-lgmock",
                 "-lgtest", "-lbenchmark", "-pthread")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda source: compile_one(source, "-O2",
                                                 *outside.plugin_flags(work, "probes")), sources))
        list(pool.map(compile_one, tests))
        list(pool.map(link, tests))

    def check(own, launcher):
        output = own.run(*launcher, "sh", "-ec", 'for test; do "$test"; done', "sh",
                         *(work / test.stem for test in tests), env={"TEST_TMPDIR": own.path},
                         timeout=3600).stdout
        assert not launcher or regions_measured(own) > 300
        return sum(map(int, re.findall(r"\[  PASSED  \] (\d+) test", output)))

    asleep, awake = in_both_states(work, check)
    print(f"{asleep} tests")
    assert asleep == awake > 200

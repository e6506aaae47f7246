"""-M heap: what each region keeps, and what it held at the heap's peak."""
import re

import pytest

from support.compilers import SOURCE
from support.needs import need, need_that
from support.service import Attached, Service
from support.workspace import by_name

PROGRAM = SOURCE / "tests/counters/programs/keeps.cc"


@pytest.fixture(scope="module")
def program(module_work):
    return module_work.compile(PROGRAM, "-std=c++17")


def levels(rows):
    return {name: (row["counters"]["kept-bytes"], row["counters"]["peak-bytes"])
            for name, row in by_name(rows["regions"]).items()}


def measure(work, *command, **options):
    work.run(work.perfregion, "run", "-M", "heap", *command, **options)
    return work.report()


def test_the_region_that_keeps_is_told_from_the_one_that_churns(each_user, program):
    report = measure(each_user, program, "leak_and_churn")
    assert levels(report) == {"all": (300000, 350000), "keeps": (300000, 300000),
                              "churns": (0, 50000)}
    kept = [levels(interval)["keeps"][0] for interval in report["intervals"]
            if "keeps" in levels(interval)]
    assert len(set(kept)) >= 3 and kept == sorted(kept) and kept[-1] == 300000
    table = each_user.run(each_user.perfregion, "report").stdout
    assert re.search(r"kept-bytes +peak-bytes\n", table) and "Warning" not in table


@pytest.mark.parametrize("allocator", ["libc", "jemalloc"])
def test_blocks_that_change_hands(work, program, allocator):
    if allocator == "jemalloc":
        need_that(next(iter((work / "/usr/lib").glob("*/libjemalloc.so.2")), None), "libjemalloc2")
    report = measure(work, program, "hazards",
                     env={"LD_PRELOAD": "libjemalloc.so.2"} if allocator == "jemalloc" else {})
    parent, child = map(levels, report["processes"])
    assert parent == {"ended": (11, 11), "frees": (0, 0), "first": (40, 40),
                      "moves": (300000, 300000), "peaks": (0, 1000000),
                      "operators": (40 + 256 + 15 + 128, 0), "forks": (64, 0)}
    assert child == {"frees": (0, 0), "keeps": (1000, 1000)}


def test_threads_that_free_each_others_blocks(work, program):
    assert levels(measure(work, program, "threads"))["exchanges"][0] == 4096 * 48


def test_it_agrees_with_heaptrack(work, program):
    work.run(need("heaptrack"), "-o", "tracked", program, "leak_and_churn")
    work.run("heaptrack_print", next(work.path.glob("tracked.*")), "--flamegraph-cost-type",
             "leaked", "-F", "stacks")
    leaked = sum(int(line.rsplit(" ", 1)[1]) for line in (work / "stacks").read_text().splitlines()
                 if "keep_some" in line)
    assert levels(measure(work, program, "leak_and_churn"))["keeps"][0] == leaked


def test_attaching_needs_the_library(work, program):
    library = work.prefix / "lib/libperfregion-allocations.so"
    with Service(work, program, "serves", env={"LD_PRELOAD": library}) as service:
        for calls in (5, 3):
            with Attached(work, service.pid, "run", "-M", "heap") as launcher:
                service.do(f"work {calls}")
                launcher.detach()
            service.do("work 2")
            assert levels(work.report()) == {"keeps": (1000 * calls, 1000 * calls)}
        service.finish()
    with Service(work, program, "serves") as service, \
            Attached(work, service.pid, "run", "-M", "heap") as launcher:
        service.do("work 2")
        assert "LD_PRELOAD" in launcher.detach().stderr
    assert levels(work.report()) == {"keeps": (None, None)}


def test_it_works_as_a_limit(work):
    for name, size in (("base", 1000), ("new", 1200)):
        (work / f"{name}.cc").write_text(PROGRAM.read_text().replace("take(1000)", f"take({size})"))
        work.compile(f"{name}.cc", "-std=c++17")
    command = (work.perfregion, "compare", "-r", 3, "-M", "heap", "--fail-above",
               "kept-bytes=10%", "./base hazards")
    assert "keeps: kept-bytes rose by 20" in \
        work.run(*command, "./new hazards", status=1).stdout
    assert "left out" not in work.run(*command, "./base hazards").stdout

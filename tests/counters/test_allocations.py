"""allocations and allocated-bytes."""
import sysconfig
from pathlib import Path

import pytest

from support.needs import need
from support.workspace import by_name

SOURCE = Path(__file__).parent / "programs/allocates.cc"
LIB = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH")
ALLOCATORS = {"jemalloc": ("libjemalloc.so.2", "libjemalloc2"),
              "tcmalloc": ("libtcmalloc_minimal.so.4", "libtcmalloc-minimal4")}
IN_C = {"parent": (900, 511_000), "malloc": (900, 511_000), "refused": (0, 0), "runtime": (0, 0),
        "a new name": (0, 0), "thread": (10_000, 240_000)}
IN_CXX = {**IN_C, "new": (8, 1064)}


def build(work, *flags, name, link=("-lperfregion",)):
    return work.compile(SOURCE, "-D_GNU_SOURCE", "-w", *flags, output=name, link=link)


@pytest.fixture(scope="module")
def in_c(module_work):
    return build(module_work, "-x", "c", "-Wl,--as-needed", name="c")


@pytest.fixture(scope="module")
def in_cxx(module_work):
    return build(module_work, "-std=c++17", name="cxx")


def measure(work, program, *arguments, **options):
    result = work.run(work.perfregion, "run", "-M", "memory", program, "allocates", *arguments,
                      **options)
    assert result.stdout.endswith("done\n")
    return {name: (region["counters"]["allocations"], region["counters"]["allocated-bytes"])
            for name, region in by_name(work.report()["regions"]).items()}


def allocator(name):
    file, package = ALLOCATORS[name]
    return need(LIB / file, package)


def test_counts_are_exact_in_c(each_user, in_c):
    assert measure(each_user, in_c) == IN_C
    assert by_name(each_user.report()["regions"])["malloc"]["metrics"]["allocations/call"] == 9


def test_counts_are_exact_in_cxx(work, in_cxx):
    assert measure(work, in_cxx) == IN_CXX


@pytest.mark.parametrize("name", ALLOCATORS)
def test_over_a_preloaded_allocator(work, in_cxx, name):
    assert measure(work, in_cxx, env={"LD_PRELOAD": allocator(name)}) == IN_CXX


@pytest.mark.parametrize("name", ALLOCATORS)
def test_over_a_linked_allocator(work, name):
    program = build(work, "-std=c++17", name="linked", link=["-lperfregion", allocator(name)])
    assert measure(work, program) == IN_CXX


def test_a_cxx_library_that_a_c_program_opens(work, in_c):
    library = build(work, "-std=c++17", "-shared", "-fPIC", name="library.so")
    assert "libstdc++" not in work.run("readelf", "-d", in_c).stdout
    assert measure(work, in_c, library) == IN_CXX


def reason(work):
    return by_name(work.report()["events"])["allocations"]["reason"]


@pytest.mark.parametrize("flag, words", [("-static", "statically linked"),
                                         ("-fsanitize=address", "sanitizer")])
def test_what_the_library_cannot_see_is_unknown(work, flag, words):
    program = build(work, "-x", "c", flag, name="unseen")
    counts = measure(work, program, env={"ASAN_OPTIONS": "allocator_may_return_null=1"})
    assert set(counts.values()) == {(None, None)} and words in reason(work)


def test_a_malloc_in_the_program_itself_is_unknown(work):
    (work / "own.c").write_text("""#include <stddef.h>
        void *__libc_malloc(size_t); void *malloc(size_t size) { return __libc_malloc(size); }""")
    program = build(work, "-x", "c", work / "own.c", name="own")
    assert set(measure(work, program).values()) == {(None, None)} and "of its own" in reason(work)


def test_without_the_launcher_the_reason_names_the_library(work, in_c):
    env = {"PERFREGION_OUTPUT": "perfregion.data", "PERFREGION_EVENTS": "allocations"}
    work.run(in_c, "allocates", env=env)
    assert "libperfregion-allocations.so in LD_PRELOAD" in reason(work)
    library = work.prefix / "lib/libperfregion-allocations.so"
    work.run(in_c, "allocates", env={**env, "PERFREGION_OUTPUT": "preloaded",
                                     "LD_PRELOAD": library})
    assert by_name(work.report("preloaded")["regions"])["malloc"]["counters"]["allocations"] == 900


def test_nothing_is_preloaded_unasked(work):
    assert "LD_PRELOAD" not in work.run(work.perfregion, "run", "env").stdout

"""The hooks that the plugins put round OpenMP's constructs."""
import re

import pytest

from plugin.corpus import FIXTURES, LEVELS, STRICT, over_the_matrix
from support.openmp import openmp_flags

PLAIN = FIXTURES / "plain_openmp.c"


@pytest.fixture
def openmp(each_toolchain):
    return openmp_flags(each_toolchain.work, each_toolchain.compiler)


@over_the_matrix
def test_regions_around_and_inside(toolchain, level, language):
    toolchain.check("openmp.c", language, *LEVELS[level],
                    *openmp_flags(toolchain.work, toolchain.compiler))


@pytest.mark.parametrize("language, level", [("c", "O0"), ("c++", "O2lto")])
def test_work_counts_where_it_began(each_toolchain, openmp, language, level):
    source = each_toolchain.write("teams.c", language)
    assert each_toolchain.link(language, *STRICT, *LEVELS[level], *openmp, source).stderr == ""
    each_toolchain.check_cases(runner=["env", "OMP_MAX_ACTIVE_LEVELS=2", "OMP_CANCELLATION=true",
                                       "OMP_WAIT_POLICY=passive"])


@pytest.mark.parametrize("flags", ["-O0 -fno-pie -no-pie", "-O2 -flto -fPIC"])
def test_a_file_with_no_region_needs_no_runtime(each_toolchain, openmp, flags):
    each_toolchain.invoke("c", *flags.split(), *openmp, PLAIN, "-o", "program")
    each_toolchain.work.run("./program", status=42)


def test_the_same_loops_vectorise_and_the_same_library_calls_are_made(each_toolchain):
    is_gcc = each_toolchain.compiler.family == "gcc"

    def outcome(plugin):
        result = each_toolchain.invoke("c", "-O3", "-fopenmp", "-S", "-o", "-", PLAIN,
                                       "-fopt-info-vec" if is_gcc else "-Rpass=loop-vectorize",
                                       plugin=plugin)
        return (re.findall(r":(\d+):\d+: .*(?:loop vectorized|vectorized loop)", result.stderr),
                set(re.findall(r"\b(?:GOMP|__kmpc)_\w+", result.stdout)))

    loops, calls = outcome(plugin=False)
    assert loops and calls and outcome(plugin=True) == (loops, calls)


@pytest.mark.parametrize("toolchain", ["gcc-12"], indirect=True)
def test_what_gcc_may_offload_has_no_hook(toolchain):
    """Only main, its loop and its task have hooks."""
    toolchain.invoke("c", "-O2", "-fopenmp", "-c", PLAIN, "-fdump-tree-ssa=functions")
    hooked = {text.split()[0]: "perfregion_task_begin" in text
              for text in (toolchain.work / "functions").read_text().split(";; Function ")[1:]}
    assert {name for name in hooked if name.startswith("count")} == {"count", "count._omp_fn.0"}
    assert sorted(hooked.values()) == [False] * 4 + [True] * 3

"""The optimiser neither empties a region nor fills it, and still does its job inside."""
import re

import pytest

from plugin.corpus import FIXTURES, LEVELS, plugin_arguments
from support.needs import need_x86_64

each_level = pytest.mark.parametrize("level", ["O2", "O3", "O2lto", "O3lto"])


@each_level
def test_calls_stay_on_their_side(each_toolchain, level, language):
    each_toolchain.check("barriers.c", language, *LEVELS[level])


@each_level
def test_instructions_stay_on_their_side(each_toolchain, level):
    need_x86_64("for its trap flag")
    each_toolchain.check("instructions.c", "c", *LEVELS[level])


@each_level
def test_values_too_wide_for_an_ordinary_register(each_toolchain, level):
    each_toolchain.check("wide_values.c", "c", *LEVELS[level])


def test_loops_still_vectorise(each_toolchain, language):
    is_gcc = each_toolchain.compiler.family == "gcc"
    source = each_toolchain.write("vectors.c", language)
    remarks = each_toolchain.invoke(language, "-O3", "-c", source,
                                    "-fopt-info-vec" if is_gcc else "-Rpass=loop-vectorize").stderr
    found = re.findall(r":(\d+):\d+: .*(?:loop vectorized|vectorized loop)", remarks)
    lines = enumerate((FIXTURES / "vectors.c").read_text().splitlines(), 1)
    assert set(map(int, found)) == {number for number, line in lines if "// vectorised" in line}


def test_no_barriers_lets_work_move(each_toolchain):
    """Which also shows that the optimiser wants to."""
    with pytest.raises(pytest.fail.Exception, match="not_replaced_by_an_earlier_call"):
        each_toolchain.check("barriers.c", "c", "-O2", *plugin_arguments("no-barriers"))


def test_no_barriers_lets_regions_be_inlined(each_toolchain):
    source = each_toolchain.write("inlinable.c", "c")

    def symbols(*flags):
        each_toolchain.invoke("c", "-O2", *flags, "-c", source, "-o", "inlinable.o")
        return each_toolchain.work.run("readelf", "-sW", "inlinable.o").stdout.split()

    assert "callee" in symbols()
    assert "callee" not in symbols(*plugin_arguments("no-barriers"))


@pytest.mark.parametrize("fixture", ["statements.c", "exceptions.cc"])
def test_no_barriers_keeps_every_entry_and_exit(each_toolchain, fixture):
    each_toolchain.check(fixture, "c++", "-O2", "-pthread", *plugin_arguments("no-barriers"))

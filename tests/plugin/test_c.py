"""The exact entries, exits and names of C code, compiled as C and as C++."""
import pytest

from plugin.corpus import LEVELS, over_the_matrix


@over_the_matrix
@pytest.mark.parametrize("fixture", ["functions.c", "statements.c", "longjmp.c"])
def test_trace(toolchain, level, fixture, language):
    toolchain.check(fixture, language, *LEVELS[level])


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_corners(each_toolchain, level, language):
    each_toolchain.check("corners.c", language, *LEVELS[level])


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_standard_attribute_syntax(each_toolchain, level, language):
    standard = "-std=gnu2x" if language == "c" else "-std=c++11"
    each_toolchain.check("brackets.c", language, *LEVELS[level], standard)


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_gnu_extensions(each_toolchain, level, language):
    each_toolchain.check("extensions.c", language, *LEVELS[level], "-Wno-pedantic", "-fexceptions",
                         *(["-Wno-gnu"] if each_toolchain.compiler.family == "clang" else []))


def test_c89(each_toolchain):
    each_toolchain.check("c89.c", "c", "-O2", "-std=gnu89", "-Wno-pedantic", "-Wno-comment",
                         "-Wdeclaration-after-statement")


def test_fortified_longjmp(each_toolchain):
    each_toolchain.check("longjmp.c", "c", "-O2", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2")

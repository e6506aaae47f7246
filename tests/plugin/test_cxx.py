"""The exact entries, exits and names of C++ code."""
import pytest

from plugin.corpus import LEVELS, over_the_matrix


@over_the_matrix
@pytest.mark.parametrize("fixture", ["classes.cc", "templates.cc", "exceptions.cc"])
def test_trace(toolchain, level, fixture):
    toolchain.check(fixture, "c++", *LEVELS[level], "-pthread")


@pytest.mark.parametrize("level", ["O0", "O2"])
def test_cxx20(each_toolchain, level):
    each_toolchain.check("cxx20.cc", "c++", *LEVELS[level], "-std=c++20")


def test_without_exceptions(each_toolchain):
    each_toolchain.check("classes.cc", "c++", "-O1", "-fno-exceptions", "-fno-rtti")

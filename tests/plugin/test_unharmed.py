"""Programs that rely on something a region could disturb: tail calls, ifuncs and versions."""
import pytest

from plugin.corpus import plugin_arguments
from support.needs import need_x86_64


@pytest.mark.parametrize("language, flags", [("c", "-O2 -g"), ("c++", "-O2"), ("c", "-Os -flto")])
def test_an_idle_program_keeps_its_tail_calls(each_toolchain, language, flags):
    each_toolchain.check("tail_calls.c", language, *flags.split(),
                         *plugin_arguments("functions=deep_*"))


def test_tail_calls_without_barriers(default_toolchain):
    default_toolchain.check("tail_calls.c", "c++", "-O3",
                            *plugin_arguments("functions=deep_*", "no-barriers"))


@pytest.mark.parametrize("language, level", [("c", "-O0"), ("c++", "-O2")])
def test_each_version_of_a_function_is_its_region(each_toolchain, language, level):
    need_x86_64("to have versions for AVX2")
    each_toolchain.check("versions.c", language, level, *plugin_arguments("functions=selected*"))

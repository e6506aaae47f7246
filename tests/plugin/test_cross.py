"""The corpus, cross-compiled for aarch64 with each plugin and run under qemu-user."""
import shutil

import pytest

from plugin.corpus import FIXTURES, Toolchain, build_recorder, plugin_arguments
from plugin.random_programs import random_program
from support.cross import AARCH64, cross_compiler, emulator

CORPUS = {"functions.c": [], "statements.c": [], "longjmp.c": [], "corners.c": [], "barriers.c": [],
          "tail_calls.c": plugin_arguments("functions=deep_*"), "classes.cc": [],
          "templates.cc": [], "exceptions.cc": ["-pthread"], "cxx20.cc": ["-std=c++20"],
          "coroutines.cc": ["-std=c++20", "-pthread"]}


@pytest.fixture(scope="module")
def aarch64_recorder(tmp_path_factory):
    return build_recorder(cross_compiler("gcc").cc, tmp_path_factory.mktemp("recorder"))


@pytest.fixture(params=["gcc", "clang"])
def cross(request, work, aarch64_recorder):
    toolchain = Toolchain(cross_compiler(request.param), work, aarch64_recorder, emulator())
    if request.param == "clang":
        toolchain.includes.append(f"--target={AARCH64}")
    return toolchain


@pytest.mark.parametrize("name", CORPUS)
def test_trace(cross, name):
    cross.check(name, "c" if name.endswith(".c") else "c++", "-O2", *CORPUS[name])


def test_random_programs_unoptimised(cross):
    cross.link("c++", "-w", cross.write("random", "c++", random_program("cross", "c++", 12)))
    cross.check_cases()


@pytest.mark.parametrize("cross", ["gcc"], indirect=True)
def test_openmp(cross):
    """Debian has no libomp for a cross compiler."""
    cross.check("openmp.c", "c", "-O2", "-fopenmp")


def test_a_cross_gcc_does_not_get_the_native_plugin(work):
    compiler = cross_compiler("gcc")
    shutil.copytree(work.prefix / "lib", work / "lib", symlinks=True,
                    ignore=shutil.ignore_patterns(f"*{AARCH64}*", "clang-*"))
    stderr = work.run(compiler.cc, "-fplugin=lib/perfregion.so", "-c", FIXTURES / "inlinable.c",
                      status=1).stderr
    assert f"gcc-{compiler.major}-plugin-dev-{AARCH64}" in stderr

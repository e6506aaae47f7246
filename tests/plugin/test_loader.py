"""A compiler that has no matching build gets an error that says what to install."""
import shutil

import pytest

from plugin.corpus import FIXTURES, SERVED


def copy_of_the_loader(work):
    (work / "perfregion").mkdir()
    return shutil.copy(work.plugin, work / "perfregion.so")


def refusal(toolchain, loader):
    stderr = toolchain.invoke("c", f"-fplugin={loader}", "-c", FIXTURES / "inlinable.c",
                              plugin=False, status=1).stderr
    compiler = toolchain.compiler
    is_gcc = compiler.family == "gcc"
    version = toolchain.work.run(compiler.cc, "-dumpfullversion" if is_gcc else "-dumpversion")
    assert f"no plugin for {'GCC' if is_gcc else 'Clang'} {version.stdout.strip()}: " in stderr
    assert (f"gcc-{compiler.major}-plugin-dev" if is_gcc else
            f"libclang-{compiler.major}-dev") in stderr
    assert not (toolchain.work / "inlinable.o").exists()
    return stderr


def test_no_build(each_toolchain):
    refusal(each_toolchain, copy_of_the_loader(each_toolchain.work))


def test_damaged_build(each_toolchain):
    loader = copy_of_the_loader(each_toolchain.work)
    (each_toolchain.work / f"perfregion/{each_toolchain.compiler}.so").write_text("not a library")
    refusal(each_toolchain, loader)


@pytest.mark.parametrize("toolchain", [name for name in SERVED if name.startswith("gcc")],
                         indirect=True)
def test_build_for_another_minor_version_of_gcc(toolchain):
    work, name = toolchain.work, f"perfregion/{toolchain.compiler}.so"
    loader = copy_of_the_loader(work)
    version = work.run(toolchain.compiler.cc, "-dumpfullversion").stdout.strip()
    other = f"{toolchain.compiler.major}.9.9"
    build = (work.prefix / "lib" / name).read_bytes()
    (work / name).write_bytes(build.replace(version.encode(), other.encode()))
    assert f"the installed one is for GCC {other} " in refusal(toolchain, loader)


def test_loader_reached_through_a_link(each_toolchain):
    (each_toolchain.work / "perfregion.so").symlink_to(each_toolchain.work.plugin)
    each_toolchain.link("c", "-fplugin=./perfregion.so", each_toolchain.write("project.c", "c"),
                        plugin=False)
    each_toolchain.check_cases()

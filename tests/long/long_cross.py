"""Projects that are cross-compiled with a CMake toolchain file."""
import shutil

from install.user import PROGRAMS, assert_measured_on_aarch64, build_project
from support.compilers import SOURCE
from support.cross import AARCH64, cross_compiler, toolchain_file
from support.snippets import link_source, snippet


def test_find_package_under_a_toolchain_file(work, compiler):
    toolchain = toolchain_file(work, cross_compiler(compiler.family))
    link_source(work)
    shutil.copy(PROGRAMS / "project/app.c", work.path)
    script = snippet("docs/compilers.md", "CMAKE_TOOLCHAIN_FILE").replace(" -j ", " -j2 ")
    if compiler.family == "clang":
        script = script.replace(f"{AARCH64}-gcc", f"{compiler.cc} --target={AARCH64}")
    work.run("sh", "-ec", script.replace("DIR", str(work / "prefix")), timeout=900)
    build_project(work, toolchain, "-DFROM=package", f"-DCMAKE_PREFIX_PATH={work / 'prefix'}",
                  "-DLANGUAGES=CXX", target="app")
    assert_measured_on_aarch64(work, "build/app")


def test_add_subdirectory_under_a_toolchain_file(work):
    build_project(work, toolchain_file(work, cross_compiler("gcc")), "-DFROM=subdirectory",
                  f"-DLOCATION={SOURCE}", "-DLANGUAGES=C")
    assert_measured_on_aarch64(work, "build/app")

"""Configuring the source: on its own, and as part of a user's project."""
import os
import shutil

import pytest

from install.user import assert_measured, assert_unmeasured, build_project
from support.compilers import SOURCE, default_compiler
from support.needs import need, need_that
from support.snippets import snippet


@pytest.fixture
def gcc():
    return need_that(default_compiler("gcc"), "a plugin for gcc")


def copy_source(destination):
    """All that a user's build may need: neither tests nor the tools' sources."""
    for part in ("cmake", "plugin-gcc", "plugin-clang", "runtime"):
        shutil.copytree(SOURCE / part, destination / part,
                        ignore=shutil.ignore_patterns("report", "selfprofile", "cli"))
    shutil.copy(SOURCE / "CMakeLists.txt", destination)
    return destination


def test_fetch_content_builds_one_plugin_and_the_library(work, gcc):
    source = copy_source(work / "source")
    git = [need("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    work.run(*git, "init", "--initial-branch=main")
    work.run(*git, "add", ".")
    work.run(*git, "commit", "--message=All")
    lines = snippet("docs/building.md", "FetchContent_Declare")
    (work / "fetch.cmake").write_text(lines.replace("<url>", f"file://{source}")
                                      .replace("<commit>", "main"))
    # A sanitizer is for the user's code: in the plugin it could stop the compiler.
    build_project(work, "-DFROM=git", f"-DLOCATION={work.path}/fetch.cmake", "-DLANGUAGES=C",
                  f"-DCMAKE_C_COMPILER={gcc.cc}", "-DCMAKE_C_FLAGS=-fsanitize=undefined",
                  target="app")
    plugins = work / "build/_deps/perfregion-build/lib/perfregion"
    assert [path.name for path in plugins.glob("*.so")] == [f"{gcc}.so"]
    assert b"__ubsan" not in (plugins / f"{gcc}.so").read_bytes()
    assert_measured(work.run, work.perfregion, "build/app")


def test_add_subdirectory_with_ninja(work, gcc):
    need("ninja", "ninja-build")
    source = copy_source(work / "my source")
    build_project(work, "-GNinja", "-DFROM=subdirectory", f"-DLOCATION={source}",
                  "-DLANGUAGES=CXX", f"-DCMAKE_CXX_COMPILER={gcc.cxx}")
    assert_measured(work.run, work.perfregion, "build/app")
    assert_measured(work.run, work.perfregion, "build/static_app")


def test_add_subdirectory_turned_off_builds_nothing(work, compiler):
    log = build_project(work, "-DFROM=subdirectory", f"-DLOCATION={SOURCE}", "-DLANGUAGES=C",
                        f"-DCMAKE_C_COMPILER={compiler.cc}", "-DPERFREGION_ENABLE=OFF")
    assert log.count("Building") == 1
    assert_unmeasured(work, "build/app")


def fake_compiler(work, name, macro, major):
    """A compiler that knows its version, and has no plugin headers."""
    (work / "bin").mkdir(exist_ok=True)
    path = work / "bin" / name
    path.write_text(f"#!/bin/sh\necho '#define {macro} {major}'\n")
    path.chmod(0o755)
    return path


def configure(work, *options, **run_options):
    result = work.run("cmake", "-S", SOURCE, "-B", "build", "-DBUILD_TESTING=OFF",
                      "-DPERFREGION_TOOLS=OFF", *options, **run_options)
    return " ".join((result.stdout + result.stderr).split())


def test_compilers_on_path_are_served_or_passed_over_with_the_cure(work, gcc):
    fake_compiler(work, "gcc-97", "__GNUC__", 97)
    fake_compiler(work, "clang-98", "__clang_major__", 98)
    fake_compiler(work, "gcc-9", "__GNUC__", 9)
    log = configure(work, env={"PATH": f"{work.path}/bin:{os.path.dirname(gcc.cc)}:/usr/bin:/bin"})
    assert f"plugin for {gcc} " in log
    assert "gcc-97, which needs the package gcc-97-plugin-dev" in log
    assert "clang-98, which needs the packages libclang-98-dev and llvm-98-dev" in log
    assert "gcc-9, which is older than gcc 11" in log


def test_a_named_compiler_that_cannot_be_served_is_an_error(work):
    for name, reason in [(fake_compiler(work, "gcc", "__GNUC__", 97), "gcc-97-plugin-dev"),
                         ("no-such-cc", "no-such-cc, which was not found"),
                         ("true", "true, which is neither GCC nor Clang")]:
        assert reason in configure(work, f"-DPERFREGION_COMPILERS={name}", status=1)

"""Marked code is quiet for those who lack the plugin: colleagues, editors and linters.

The header, the program and the tools' settings are those that docs/sharing.md shows.
"""
import json
import re
import shutil

import pytest

from install.user import PROGRAMS, assert_measured, copy_project
from support.compilers import SOURCE
from support.needs import need
from support.workspace import calls_by_name

PAGE = (SOURCE / "docs/sharing.md").read_text()
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
WRITTEN_OUT = """#include <stddef.h>
__attribute__((perf_region)) size_t next(size_t number) {
#pragma perf region
    number++;
    return number;
}
"""


def snippets(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


@pytest.fixture
def environment(installed, work):
    (work / "prefix").symlink_to(installed)  # without the space in its name
    return {"PKG_CONFIG_PATH": work / "prefix/lib/pkgconfig"}


@pytest.fixture
def project(work, environment):
    work.run("sh", "-ec", *snippets("sh"), env=environment)
    (work / "app.c").write_text(*snippets("c"))
    (work / "written.c").write_text(WRITTEN_OUT)
    return work


def measured(work, program):
    work.run(work.perfregion, "run", "-e", "none", program)
    return calls_by_name(work.report())


@pytest.mark.parametrize("dialect", ["c99", "c++11"])
def test_the_copied_header_with_and_without_perfregion(project, compiler, dialect):
    driver = compiler.cc if dialect == "c99" else compiler.cxx
    flags = [*STRICT, f"-std={dialect}", "-x", dialect[:-2]]
    project.run(driver, *flags, "app.c", "-o", "plain")
    project.run("./plain")
    assert "perfregion" not in project.run("nm", "plain").stdout
    project.run(driver, *flags, f"-fplugin={project.plugin}", "-fplugin-arg-perfregion-off",
                "app.c")

    marked = project.compile("app.c", *flags, f"-fplugin={project.plugin}", driver=driver)
    assert measured(project, marked) == {"all": 1, "parse": 1, "scan": 1}
    scopes = project.compile("app.c", *flags, "-include", "perfregion/perfregion.h", driver=driver)
    assert measured(project, scopes) == {"all": 1}


def test_the_copied_header_when_preprocessed_apart(project, compiler):
    project.compile("app.c", "-E", compiler=compiler, output="app.i", link=())
    program = project.compile("app.i", "-w", compiler=compiler)
    assert measured(project, program) == {"all": 1, "parse": 1, "scan": 1}


def test_the_copied_header_never_turns_off_the_real_one_in_silence(project):
    flags = [f"-I{project.prefix}/include", "-include", "regions.h", "-c", PROGRAMS / "caller.c"]
    assert "include perfregion.h before it" in project.run("cc", *flags, status=1).stderr
    project.run("cc", *STRICT, "-DPERFREGION_OFF", *flags)


def test_meson_puts_no_linker_option_among_the_compilers(work, environment, compiler):
    (copy_project(work) / "meson.build").write_text(
        "project('app', 'c', default_options: ['werror=true'])\n"
        "executable('app', 'app.c', dependencies: dependency('perfregion'))\n")
    work.run(need("meson"), "setup", "build", "project", env={**environment, "CC": compiler.cc})
    work.run("ninja", "-C", "build")
    assert_measured(work.run, work.perfregion, "build/app")


def write_compile_commands(work, compiler):
    """The loader stands alone, as it would if there were no build for the tool's Clang."""
    loader = shutil.copy(work.plugin, work / "perfregion.so")
    (work / "compile_commands.json").write_text(json.dumps([
        {"directory": str(work.path), "file": file,
         "arguments": [compiler.cc, *STRICT, f"-fplugin={loader}", f"-I{work.prefix}/include",
                       "-fplugin-arg-perfregion-functions=parse*", "-c", file]}
        for file in ("app.c", "written.c")]))


def test_clang_tidy(project, compiler):
    def tidy(*files, status=0):
        return project.run(need("clang-tidy-14"), "--warnings-as-errors=*", *files,
                           status=status).stdout

    write_compile_commands(project, compiler)
    assert tidy("app.c") == ""
    assert "unknown pragma" in tidy("written.c", status=1)
    (project / ".clang-tidy").write_text(snippets("yaml")[1])
    assert tidy("app.c", "written.c") == ""


def test_clangd(project, compiler):
    def errors(file):
        log = project.run(need("clangd-14"), f"--check={file}", status=None).stderr
        assert "All checks completed" in log
        return re.findall(r"^E\[[\d:.]+\] \[(.*?)\] Line", log, re.M)

    write_compile_commands(project, compiler)
    assert errors("app.c") == []
    assert errors("written.c") == ["-Wunknown-attributes", "-Wunknown-pragmas"]
    (project / ".clangd").write_text(snippets("yaml")[0])
    assert errors("written.c") == []

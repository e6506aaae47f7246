"""perfregion suggest names the functions that explain the time, as functions= takes them."""
import json
import re
from pathlib import Path

import pytest

from support.needs import need
from support.service import Running
from support.workspace import calls_by_name

SOURCE = Path(__file__).parent / "fixtures/hot_functions.cc"


@pytest.fixture(scope="module")
def plain(module_work, compiler):
    return module_work.compile(SOURCE, driver=compiler.cxx, output=f"plain-{compiler}", link=())


def suggest(work, *command, **options):
    result = work.run(work.perfregion, "suggest", "-f", "json", *command, **options)
    document = json.loads(result.stdout)
    return {row["name"]: row for row in document["functions"]}, document["flag"], result.stderr


def test_shares_and_places(each_user, plain):
    functions, flag, stderr = suggest(each_user, plain, "shares")
    assert stderr.startswith("done\n")
    assert list(functions) == ["heavy", "inlined", "light"]
    assert flag == "-fplugin-arg-perfregion-functions=" + ",".join(functions)
    lines = SOURCE.read_text().splitlines()
    for name, percent in (("heavy", 60), ("inlined", 30), ("light", 10)):
        row = functions[name]
        assert percent / 2 < row["self_percent"] == row["total_percent"] < percent + 20
        assert Path(row["file"]).samefile(SOURCE) and f" {name}() {{" in lines[row["line"] - 1]
    shares = [row["self_percent"] for row in functions.values()]
    assert shares == sorted(shares, reverse=True) and sum(shares) > 90


def test_the_flag_marks_every_kind_of_cxx_function(work, plain, compiler):
    functions, flag, _ = suggest(work, plain, "names")
    expected = {*(f"lib::Box::{member}" for member in
                  ("Box", "~Box", "operator<", "operator()", "operator bool", "each")),
                "lib::hidden::Local::method", "lib::hidden::lambda"}
    assert set(functions) == expected
    assert re.fullmatch(r"[-\w=:,~?]+", flag)
    work.run(work.perfregion, "run", work.compile(SOURCE, flag, compiler=compiler), "names")
    assert calls_by_name(work.report()) == dict.fromkeys(expected, 1)


def test_short_functions_that_are_called_in_bursts_are_left_to_their_caller(each_user, plain):
    functions, _, stderr = suggest(each_user, plain, "bursts")
    assert set(functions) == {"bursts", "between"}
    short = dict(re.findall(r"(\w+) \(([\d.]+)%\)", stderr.partition("Too short")[2]))
    assert set(short) == {"brief", "brief_loop"}
    assert list(short.values()) == sorted(short.values(), key=float, reverse=True)


def test_time_in_system_headers_and_libraries_goes_to_the_caller(work, plain):
    functions, _, _ = suggest(work, plain, "library")
    assert list(functions) == ["sorts"] and functions["sorts"]["self_percent"] > 80


def test_threads_and_children_behind_a_script(work, plain):
    functions, _, _ = suggest(work, "sh", "-c", f"{plain} family; exit 3", status=3)
    assert set(functions) == {"in_thread", "in_child"}


def test_the_table_leaves_stdout_to_the_program(work, plain):
    result = work.run(work.perfregion, "suggest", plain, "library")
    assert result.stdout == "done\n"
    assert re.search(r"^sorts +[\d.]+% +[\d.]+% +(hot_functions.cc:\d+ *){2}$", result.stderr, re.M)
    assert "  -fplugin=perfregion.so -fplugin-arg-perfregion-functions=sorts\n" in result.stderr


def test_without_debug_information_or_symbols(work, plain):
    work.run("strip", "--strip-debug", plain, "-o", "symbols")
    functions, _, stderr = suggest(work, "./symbols", "shares")
    assert set(functions) == {"heavy", "passes_on", "light"} and "with -g" in stderr
    assert (functions["heavy"]["file"], functions["heavy"]["line"]) == (None, None)
    assert functions["passes_on"]["total_percent"] > 90

    work.run("strip", plain, "-o", "stripped")
    functions, flag, stderr = suggest(work, "./stripped", "shares")
    assert (functions, flag) == ({}, None) and "stripped" in stderr


def test_a_program_that_does_no_work(work):
    functions, flag, stderr = suggest(work, "true")
    assert (functions, flag) == ({}, None) and "too few samples" in stderr


@pytest.mark.parametrize("arguments, status, complaint", [
    ([], 125, "it needs a program"), (["-f", "csv", "true"], 125, "'table' or 'json'"),
    (["./missing"], 127, "cannot run './missing'")])
def test_mistakes(work, arguments, status, complaint):
    assert complaint in work.run(work.perfregion, "suggest", *arguments, status=status).stderr


@pytest.mark.parametrize("packed", [False, True], ids=["plain", "dwp"])
def test_a_conversion_and_a_global_lambda_are_marked(work, compiler, packed):
    source = SOURCE.with_name("suggested_names.cc")
    split = ["-gdwarf-4", "-gsplit-dwarf"] * packed
    work.run(compiler.cxx, "-O2", "-g", *split, "-c", source, "-o", "names.o")
    work.run(compiler.cxx, "names.o", "-o", "names")
    if packed:
        work.run(need("dwp", "binutils"), "-o", "names.dwp", "names.dwo")
        (work / "names.dwo").unlink()
    functions, flag, _ = suggest(work, "./names")
    assert len(functions) == 2 and all(row["self_percent"] > 25 for row in functions.values())
    work.run(work.perfregion, "run", work.compile(source, flag, compiler=compiler))
    assert calls_by_name(work.report()) == dict.fromkeys(functions, 1)


def test_a_program_that_is_running(each_user):
    (each_user / "spin.c").write_text("""#include <stdio.h>
        __attribute__((noinline)) void spin(void) { for (volatile long i = 0;; i++); }
        int main(void) { puts("ready"); fflush(stdout); spin(); }""")
    with Running() as running:
        running.process = each_user.start(each_user.compile("spin.c", link=()))
        running.process.stdout.readline()
        functions, _, _ = suggest(each_user, "-p", running.process.pid, "--for", "1s")
        assert list(functions) == ["spin"] and running.process.poll() is None

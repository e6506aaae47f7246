"""The -fplugin-arg-perfregion-... options."""
import re

import pytest

from plugin.corpus import FIXTURES, Fixture, diagnostics, plugin_arguments

ANNOTATED = "parse_all#1{ a } parse_all#2{ b } given{ }"
PARSER = "ns::Parser::Parser{ } ns::Parser::run{ ns::Parser::run::lambda{ } } ns::Parser::read{ }"
SELECTIONS = {
    "functions=*": f"all{{ {PARSER} parse_all{{ parse_all#1{{ a }} parse_all#2{{ b }} }} "
                   "given{ } in_header{ header } system }",
    "functions=ns::Parser::r?n , in_*|functions=*::read":
        f"ns::Parser::run{{ }} ns::Parser::read{{ }} {ANNOTATED} in_header{{ header }} system",
    "files=library/*.h,*system*": f"{ANNOTATED} in_header{{ header }} system",
    "files=selection.cc|functions=ns::*,in_header": f"{PARSER} {ANNOTATED} header system",
    "functions=ns::*|exclude=*lambda, given,parse_all#1":
        "ns::Parser::Parser{ } ns::Parser::run{ } ns::Parser::read{ } a parse_all#2{ b } header "
        "system",
}
SYSTEM_HEADERS = ["-isystem", FIXTURES / "system"]


@pytest.mark.parametrize("arguments", SELECTIONS)
def test_selection(each_toolchain, arguments):
    each_toolchain.check("selection.cc", "c++", "-O1", *SYSTEM_HEADERS,
                         f'-DEXPECTED="{SELECTIONS[arguments]}"',
                         *plugin_arguments(*arguments.split("|")))


@pytest.mark.parametrize("directory", ["library", "moved"])
def test_files_match_by_their_real_path_and_by_their_mapped_one(each_toolchain, directory):
    each_toolchain.check("selection.cc", "c++", *SYSTEM_HEADERS,
                         f"-ffile-prefix-map={FIXTURES}/library=moved",
                         f'-DEXPECTED="{ANNOTATED} in_header{{ header }} system"',
                         *plugin_arguments(f"files={directory}/*.h"))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_what_cannot_be_a_region_is_passed_over(each_toolchain, level):
    each_toolchain.check("unselectable.cc", "c++", level, "-std=c++20",
                         *plugin_arguments("functions=*"))


def test_list_notes_each_region_once_at_its_line(each_toolchain):
    source = each_toolchain.write("selection.cc", "c++")
    lines = (FIXTURES / "selection.cc").read_text().splitlines()
    stderr = each_toolchain.invoke(
        "c++", "-c", "-Os", "-Werror", source, *SYSTEM_HEADERS, '-DEXPECTED=""',
        *plugin_arguments("list", "functions=*::Parser,*::read", "exclude=parse_all#1")).stderr
    assert sorted((note.text, note.kind, lines[note.line - 1].strip())
                  for note in diagnostics(stderr)) == [
        ("perf region 'given'", "note",
         '__attribute__((perf_region("given"))) static void annotated() {}'),
        ("perf region 'ns::Parser::Parser'", "note", "Parser() {}"),
        ("perf region 'ns::Parser::read'", "note", "template <class T> void read(T) {}"),
        ("perf region 'parse_all#2'", "note", "#pragma perf region")]


@pytest.mark.parametrize("argument, complaint", [("fnctions=f", "is unknown"),
                                                 ("list=yes", "takes no value"),
                                                 ("exclude", "needs '='")])
def test_a_bad_argument_is_an_error(each_toolchain, argument, complaint):
    stderr = each_toolchain.invoke("c", "-c", FIXTURES / "inlinable.c", *plugin_arguments(argument),
                                   status=1).stderr
    assert re.search(f"error: .*perfregion-{argument.split('=')[0]}' {complaint}", stderr)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name, language", [("functions.c", "c"), ("statements.c", "c"),
                                            ("longjmp.c", "c"), ("classes.cc", "c++"),
                                            ("templates.cc", "c++")])
def test_off_gives_the_plain_object_byte_for_byte(each_toolchain, name, language, level):
    # Including the annotations that only some compilers refuse when they are on.
    text = Fixture(name, None, language).text()
    flags = [level, "-c", each_toolchain.write(name, language, text)]
    each_toolchain.invoke(language, *flags, "-w", "-DPERFREGION_OFF", "-o", "plain.o", plugin=False)
    off = each_toolchain.invoke(language, *flags, "-Wall", "-Wextra", "-o", "off.o",
                                *plugin_arguments("off", "functions=*", "list"))
    assert off.stderr == ""
    assert (each_toolchain.work / "off.o").read_bytes() == \
        (each_toolchain.work / "plain.o").read_bytes()


def test_a_file_without_annotations_compiles_to_the_same_bytes(each_toolchain, language):
    text = re.sub(r"__attribute__\(\(perf_region\)\)|#pragma perf region", "",
                  (FIXTURES / "vectors.c").read_text())
    flags = ["-O2", "-c", each_toolchain.write("bare", language, text)]
    each_toolchain.invoke(language, *flags, "-o", "plain.o", plugin=False)
    each_toolchain.invoke(language, *flags, "-o", "on.o")
    assert (each_toolchain.work / "on.o").read_bytes() == \
        (each_toolchain.work / "plain.o").read_bytes()

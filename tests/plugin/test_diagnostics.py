"""An annotation that cannot be honoured is an error at its line, with a hint."""
import ctypes
import re
import subprocess

import pytest

from plugin.corpus import ERROR_MARK, FIXTURES, Fixture, diagnostics
from support.compilers import SOURCE

FLAGS = {("brackets.c", "c"): ["-std=gnu2x"], ("c89.c", "c"): ["-std=gnu89"],
         ("cxx20.cc", "c++"): ["-std=c++20"],
         ("openmp.c", "c"): ["-fopenmp"], ("openmp.c", "c++"): ["-fopenmp"]}
LANGUAGES = {".c": ["c", "c++"], ".cc": ["c++"]}
MARKED = [(path.name, language) for path in sorted(FIXTURES.glob("*.c*"))
          for language in LANGUAGES[path.suffix]
          if ERROR_MARK.search(path.read_text()) and (path.name, language) != ("c89.c", "c++")]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """The message and the hint of each diagnostic, by its name."""
    path = tmp_path_factory.mktemp("texts") / "diagnostics.so"
    common = SOURCE / "runtime/plugin"
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{common.parent}", common / "diagnostics.c",
                    "-o", path], check=True)
    library = ctypes.CDLL(str(path))
    library.diagnostic_message.restype = library.diagnostic_hint.restype = ctypes.c_char_p
    names = re.findall(r"^ +DIAGNOSTIC_(\w+),", (common / "diagnostics.h").read_text(), re.M)
    return {name: (library.diagnostic_message(i).decode(), library.diagnostic_hint(i).decode())
            for i, name in enumerate(names)}


def is_diagnosed(fixture, paragraph, result, texts):
    lines = list(enumerate(fixture.text(paragraph).split("\n"), 1))
    (line, name), = [(number, fixture.error_in(text)) for number, text in lines
                     if fixture.error_in(text)]
    jumps = {number for number, text in lines
             if text.endswith("// note") and text in paragraph.split("\n")}
    message, hint = texts[name]
    found = diagnostics(result.stderr)
    errors = [error for error in found if error.kind == "error"]
    notes = [note for note in found if note.kind == "note"]
    return (result.returncode == 1
            and [(error.line, message in error.text) for error in errors] == [(line, True)]
            and any(hint in note.text for note in notes)
            and jumps <= {note.line for note in notes})


@pytest.mark.parametrize("name, language", MARKED)
def test_errors(each_toolchain, name, language, texts):
    fixture = Fixture(name, each_toolchain.compiler, language)
    flags = ["-c", *FLAGS.get((name, language), [])]
    faults = []
    # One at a time, since a front end's error stops the later passes that find others.
    for paragraph in fixture.faulty_paragraphs():
        source = each_toolchain.write(name, language, fixture.text(paragraph))
        result = each_toolchain.invoke(language, *flags, source, status=None)
        if not is_diagnosed(fixture, paragraph, result, texts):
            faults.append(f"{paragraph}\n--- exit status {result.returncode}\n"
                          f"{result.stderr[:1500]}")
    if faults:
        pytest.fail("\n========\n".join(faults), pytrace=False)
    each_toolchain.invoke(language, *flags, each_toolchain.write(name, language))


def test_every_diagnostic_but_the_safety_net_has_a_fixture(texts):
    marked = {name for path in FIXTURES.glob("*.c*")
              for _, name in ERROR_MARK.findall(path.read_text())}
    assert marked | {"NOT_APPLIED"} == set(texts)


def test_a_syntax_error_inside_a_region_is_only_that(each_toolchain, language):
    source = each_toolchain.write("broken.c", language)
    stderr = each_toolchain.invoke(language, "-c", source, status=1).stderr
    assert "undeclared_name" in stderr
    assert not re.search("internal compiler error|confused by earlier|Stack dump", stderr)

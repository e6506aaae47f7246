"""Reads the fixtures, builds them under a plugin, and compares what they do with what they say.

A fixture is a series of paragraphs, with a blank line between them. Besides the CASEs of
programs/recorder.h, a paragraph can ask for a diagnostic on one of its lines:

    #pragma perf region   // error: NO_STATEMENT              from every compiler
    #pragma perf region   // error on gcc-11/c: NEEDS_BRACES  from these; the others must honour it
    goto inside;          // note                             the second note of a jump

A compiler is named as `gcc`, `gcc-11`, `gcc-11/c` or `gcc/c++`; several are separated by spaces.
"""
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.compilers import COMPILERS, SOURCE
from support.needs import need_that

HERE = Path(__file__).parent
FIXTURES = HERE / "fixtures"
PROGRAMS = HERE / "programs"

SUPPORTED = ("gcc-11", "gcc-12", "gcc-16", "clang-14", "clang-19", "clang-22")
OLDEST_AND_NEWEST = ("gcc-11", "gcc-16", "clang-14", "clang-22")
SERVED = {str(compiler): compiler for compiler in COMPILERS}
EVERY_COMPILER = list(dict.fromkeys([*SUPPORTED, *SERVED]))

LEVELS = {"O0": ["-O0"], "O2": ["-O2", "-g"], "O3": ["-O3"], "Os": ["-Os"],
          "O2lto": ["-O2", "-flto"], "O3lto": ["-O3", "-flto"]}
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
STANDARD = {"c": "-std=gnu11", "c++": "-std=gnu++17"}

ERROR_MARK = re.compile(r"// error(?: on ([^:]+))?: (\w+)")
DIAGNOSTIC = re.compile(r"^(.*?):(\d+):(?:\d+:)? (error|warning|note): (.*)$", re.MULTILINE)


def served(name):
    return need_that(SERVED.get(name), f"a plugin for {name}", excused=name == "gcc-16")


def over_the_matrix(test):
    """Every compiler at -O0 and -O2, and the oldest and newest also at -Os and with LTO."""
    matrix = [(name, level) for name in EVERY_COMPILER for level in ("O0", "O2")]
    matrix += [(name, level) for name in OLDEST_AND_NEWEST for level in ("Os", "O2lto")]
    return pytest.mark.parametrize("toolchain, level", matrix, indirect=["toolchain"])(test)


def build_recorder(driver, directory):
    """Built apart and without LTO, so that no compiler under test can see into it."""
    path = directory / "recorder.o"
    subprocess.run([driver, "-O1", "-fPIC", "-D_GNU_SOURCE", f"-I{SOURCE}/runtime/include", "-c",
                    PROGRAMS / "recorder.c", "-o", path], check=True)
    return path


def plugin_arguments(*arguments):
    return [f"-fplugin-arg-perfregion-{argument}" for argument in arguments]


@dataclass(frozen=True)
class Diagnostic:
    file: str
    line: int
    kind: str
    text: str


def diagnostics(stderr):
    return [Diagnostic(file, int(line), kind, text)
            for file, line, kind, text in DIAGNOSTIC.findall(stderr)]


class Fixture:
    """A fixture as one compiler sees it in one language; given None, as the best one would."""

    def __init__(self, name, compiler, language):
        self.name = name
        self.paragraphs = (FIXTURES / name).read_text().split("\n\n")
        names = (compiler.family, f"{compiler.family}-{compiler.major}") if compiler else ()
        self.aliases = {who + suffix for who in names for suffix in ("", f"/{language}")}

    def error_in(self, text):
        """The id of the diagnostic that this text asks of this compiler, if any."""
        for who, diagnostic in ERROR_MARK.findall(text):
            if not who or self.aliases & set(who.split()):
                return diagnostic
        return None

    def faulty_paragraphs(self):
        return [paragraph for paragraph in self.paragraphs if self.error_in(paragraph)]

    def text(self, keeping=None):
        """The source with each faulty paragraph but `keeping` blanked, so that no line moves."""
        return "\n\n".join("\n" * paragraph.count("\n")
                           if self.error_in(paragraph) and paragraph is not keeping else paragraph
                           for paragraph in self.paragraphs)


class Toolchain:
    """One compiler with its plugin, in a workspace."""

    def __init__(self, compiler, work, recorder, emulator=()):
        self.compiler = compiler
        self.work = work
        self.recorder = recorder
        self.emulator = emulator
        self.plugin_flag = f"-fplugin={work.plugin}"
        self.includes = [f"-I{PROGRAMS}", f"-I{FIXTURES}", f"-I{work.prefix}/include"]

    def driver(self, language):
        return self.compiler.cc if language == "c" else self.compiler.cxx

    def self_checks(self):
        """Flags that make the compiler verify the intermediate code that the plugin leaves."""
        if self.compiler.family == "gcc":
            return ["-fchecking"]
        return ["-fverify-intermediate-code"] if self.compiler.major >= 19 else []

    def write(self, name, language, text=None):
        """Saves a fixture, or else `text`, under a name that tells the compiler its language."""
        path = Path(name).with_suffix(".c" if language == "c" else ".cc").name
        (self.work / path).write_text(text or Fixture(name, self.compiler, language).text())
        return path

    def invoke(self, language, *arguments, plugin=True, **options):
        return self.work.run(self.driver(language), *([self.plugin_flag] if plugin else []),
                             STANDARD[language], *self.includes, *arguments, **options)

    def link(self, language, *arguments, **options):
        """Builds ./cases from sources or objects and the recorder."""
        return self.invoke(language, *self.self_checks(), *arguments, self.recorder, "-o", "cases",
                           **options)

    def check(self, name, language, *flags):
        """Builds a fixture, with no warning, and checks all its cases."""
        source = self.write(name, language)
        assert self.link(language, *STRICT, *flags, source).stderr == ""
        self.check_cases()

    def check_cases(self, runner=()):
        """Each case must leave the expected trace. When idle it must take the same steps, and
        enter no region unless its name says that it activates collection."""
        output = self.work.run(*runner, *self.emulator, "./cases").stdout
        rows = [line.split("\t") for line in output.splitlines()]
        assert rows, "the program has no cases"
        faults = []
        for active, idle in zip(rows[0::2], rows[1::2]):
            name, _, expected, trace, steps = active
            if trace not in expected.split(" | "):
                faults.append(f"{name}\n  expected: {expected}\n  traced:   {trace}")
            elif idle[4] != steps or ("{" in idle[3] and "activates" not in name):
                faults.append(f"{name}, when idle\n  expected: {steps}\n  traced:   {idle[3]}")
        if faults:
            pytest.fail("\n".join(faults), pytrace=False)

"""Real code bases, with every function a region, behave as their plain builds do."""
import re
from pathlib import Path

from support.needs import need

PROGRAMS = Path(__file__).parent / "programs"
DUKTAPE = Path("/usr/share/duktape")
GOOGLETEST = Path("/usr/src/googletest/googletest")
GOOGLETEST_TESTS = ["test/googletest-printers-test.cc", "test/googletest-filepath-test.cc",
                    "test/googletest-message-test.cc", "test/gtest-typed-test_test.cc",
                    "test/gtest-typed-test2_test.cc", "test/googletest-port-test.cc"]
HOOKS = ("enter", "exit", "last_call", "mark", "land")
MINUTES = 60


class CodeBase:
    """One program, built plain and with functions=*."""

    def __init__(self, work, driver, sources, *flags):
        self.work, self.driver = work, driver
        plain = self.compile("plain", sources, "-O0", *flags)
        regions = self.compile("regions", sources, "-O2", f"-fplugin={work.plugin}",
                               "-fplugin-arg-perfregion-functions=*", *flags)
        balance = work.compile(PROGRAMS / "balance.c", "-c", output="balance.o", link=())
        runtime = [f"-L{work.prefix}/lib", f"-Wl,-rpath,{work.prefix}/lib", "-lperfregion"]
        self.link("plain", *plain)
        self.link("measured", *regions, *runtime)
        self.link("balanced", *regions, balance, *runtime,
                  *(f"-Wl,--wrap=perfregion_{hook}_v1" for hook in HOOKS))

    def compile(self, variant, sources, *flags):
        objects = [f"{variant}-{source.stem}.o" for source in sources]
        for source, output in zip(sources, objects):
            self.work.run(self.driver, *flags, "-c", source, "-o", output, timeout=30 * MINUTES)
        return objects

    def link(self, name, *inputs):
        self.work.run(self.driver, *inputs, "-pthread", "-lm", "-o", name)

    def measure(self, *command, **options):
        result = self.work.run(self.work.perfregion, "run", "-e", "none", "--", *command,
                               timeout=10 * MINUTES, **options)
        return result, self.work.report()["regions"]

    def check(self, *arguments, **options):
        """Every entry must be closed, and reported. Returns the output and the totals."""
        expected = self.work.run("./plain", *arguments, **options).stdout
        balanced, regions = self.measure("./balanced", *arguments, **options)
        balance, = re.findall("balance: (.*)", balanced.stderr)
        totals = {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", balance)}
        assert totals["unmatched"] == 0
        assert totals["entries"] == totals["exits"] + totals["landings"]
        assert sum(region["calls"] for region in regions) == totals["entries"]

        measured, regions = self.measure("./measured", *arguments, **options)
        assert measured.stdout == balanced.stdout == expected
        assert sum(region["abandoned"] for region in regions) == totals["landings"]
        totals["regions"] = len(regions)
        print(self.driver, totals)
        return expected, totals


def test_duktape(work, compiler):
    need(DUKTAPE, "duktape-dev")
    program = CodeBase(work, compiler.cc, [DUKTAPE / "duktape.c", PROGRAMS / "interpret.c"],
                       f"-I{DUKTAPE}")
    output, totals = program.check(input=(PROGRAMS / "script.js").read_text())
    assert output.count("SyntaxError") == 200
    assert totals["regions"] > 400 and totals["landings"] > 1000


def test_googletest(work, compiler):
    need(GOOGLETEST, "googletest")
    sources = [GOOGLETEST / name
               for name in ("src/gtest-all.cc", "src/gtest_main.cc", *GOOGLETEST_TESTS)]
    program = CodeBase(work, compiler.cxx, sources, "-std=c++17", f"-I{GOOGLETEST}",
                       f"-I{GOOGLETEST}/include")
    # A death test's child dies inside its regions.
    output, totals = program.check("--gtest_print_time=0", "--gtest_filter=-*DeathTest*")
    assert int(re.search(r"\[  PASSED  \] (\d+) tests", output)[1]) > 200
    assert totals["regions"] > 500 and totals["landings"] == 0

"""Four programs that others wrote, each with a job, for the benchmarks and checks of probes."""
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from support.compilers import SOURCE
from support.debian import fetch_source, leveldb_sources, lua_sources
from support.needs import need

DUKTAPE = Path("/usr/share/duktape")
BENCH, LONG = SOURCE / "tests/bench/programs", SOURCE / "tests/long/programs"
SHORT_LUA = """local words = {}
for i = 1, 20000 do words[#words + 1] = string.format("%x", i * 7919 % 10007) end
kept = table.concat(words, " "):gsub("%x+", string.upper)
os.exit(true)"""


@dataclass
class Outside:
    words: list  # its sources, as paths, and the compiler's flags
    job: list  # the arguments for about half a second of work
    short_job: list
    slow_function: str  # whose calls in the job take 10 us or more
    preparation: list = field(default_factory=list)  # the arguments of a run before any job

    @property
    def sources(self):
        return [word for word in self.words if isinstance(word, Path)]

    @property
    def flags(self):
        return [word for word in self.words if not isinstance(word, Path)]

    def driver(self, compiler):
        return compiler.cxx if self.sources[0].suffix == ".cc" else compiler.cc

    def build(self, work, compiler, variants):
        """Makes ./NAME for each name and its flags. Each file's variants are compiled side by side,
        so the seconds of CPU time that it returns for each name can be compared."""
        driver, lib = self.driver(compiler), work.prefix / "lib"

        def compile_one(name, source):
            times = work.run("bash", "-c", 'TIMEFORMAT="%U %S"; time "$@"', "bash", driver, "-O2",
                             "-w", *self.flags, *variants[name], "-c", source, "-o",
                             f"{name}-{source.stem}.o", timeout=1800).stderr
            return sum(map(float, times.split()[-2:]))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            seconds = [{name: pool.submit(compile_one, name, source) for name in variants}
                       for source in self.sources]
        totals = {name: sum(each[name].result() for each in seconds) for name in variants}
        for name, flags in variants.items():
            has_plugin = any(flag.startswith("-fplugin") for flag in flags)
            work.run(driver, *(f"{name}-{source.stem}.o" for source in self.sources), "-o", name,
                     *([f"-L{lib}", f"-Wl,-rpath,{lib}", "-lperfregion"] if has_plugin else
                       (flag for flag in flags if flag != "-pg")),
                     "-pthread", "-lm", "-ldl")
        if self.preparation:
            work.run(f"./{next(iter(variants))}", *self.preparation)
        return totals


def plugin_flags(work, *arguments):
    return [f"-fplugin={work.plugin}", *(f"-fplugin-arg-perfregion-{word}" for word in arguments)]


def lua(work):
    """It seeds its hashes with addresses and the time, unless it is told otherwise."""
    return Outside([*lua_sources(work), "-Dluai_makeseed(L)=1", "-DSTRCACHE_N=1", "-DSTRCACHE_M=1"],
                   [BENCH / "work.lua"], ["-e", SHORT_LUA], "sort")


def duktape(work):
    need(DUKTAPE, "duktape-dev")
    (work / "short.js").write_text(re.sub(r"round < \d+", "round < 1",
                                          (BENCH / "work.js").read_text()))
    return Outside([DUKTAPE / "duktape.c", LONG / "interpret.c", f"-I{DUKTAPE}"],
                   [BENCH / "work.js"], [work / "short.js"], "duk_bi_json_stringify_helper")


def configure_sqlite(work):
    """Returns its source, and a build directory that has sqlite3.c."""
    need("tclsh", "tcl-dev")
    source, tree = fetch_source(work, "sqlite3"), work / "configured"
    tree.mkdir()
    work.run(source / "configure", "--disable-shared", cwd=tree, timeout=600)
    work.run("make", "sqlite3.c", cwd=tree, timeout=600)
    return source, tree


def sqlite(work):
    source, tree = configure_sqlite(work)
    return Outside([tree / "sqlite3.c", source / "test/speedtest1.c", f"-I{tree}"],
                   ["--memdb", "--size", 25], ["--memdb", "--size", 1], "sqlite3_exec")


def leveldb(work):
    _, sources, flags = leveldb_sources(work)
    return Outside([LONG / "lookups.cc", *sources, *flags], ["read", 300_000], ["read", 2000],
                   "leveldb::DB::Open", preparation=["fill", 300_000])


PROGRAMS = {"Lua": lua, "Duktape": duktape, "SQLite": sqlite, "LevelDB": leveldb}

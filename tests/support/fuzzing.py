"""Builds the libFuzzer targets of tests/fuzz, and runs one from its seeds."""
from support.compilers import BUILD, SOURCE
from support.needs import need

TREE = BUILD / "fuzz"
FLAGS = "-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in SOURCE.glob("tests/fuzz/fuzz_*.c"))
SEEDS = {
    "events": ["task-clock,page-faults:u,cs", "cpu/event=0xc0,umask=1,name=x/uk,r00c0", "none",
               "mem:0x1000/8:xu", "L1-dcache-load-misses:pp", "msr/tsc/", "sched:sched_switch"],
    "patterns": ["ns::*, [a-c]?\\,x , [!]]\nns::Parser::run", "*a*b*?\ncafé ab"],
    "environment": ["1\n997\nout/dir/\n0123456789abcdef:3\njob\n2\n4\n77\n0\n1\n8"]}


def build_fuzzers(work):
    work.run("cmake", "-S", SOURCE, "-B", TREE, f"-DCMAKE_C_COMPILER={need('clang')}",
             "-DCMAKE_BUILD_TYPE=Debug", f"-DCMAKE_C_FLAGS={FLAGS}", "-DPERFREGION_COMPILERS=none")
    work.run("cmake", "--build", TREE, "--target", "fuzzers", timeout=900)


def seeds_of(target):
    if target != "profile":
        return [seed.encode() for seed in SEEDS[target]]
    profiles = {path.parent for path in SOURCE.glob("tests/report/fixtures/**/*.perfregion")}
    return [b"".join(path.read_bytes() for path in sorted(profile.glob("*.perfregion")))
            for profile in sorted(profiles)]


def fuzz(work, target, *limits, timeout):
    """Returns the number of inputs tried. A failure's message shows the input."""
    (work / "corpus").mkdir()
    seeds = seeds_of(target)
    assert seeds
    for number, seed in enumerate(seeds):
        (work / "corpus" / str(number)).write_bytes(seed)
    log = work.run(TREE / f"tests/fuzz_{target}", "-close_fd_mask=3", "-timeout=60", "-verbosity=0",
                   "-print_final_stats=1", f"-artifact_prefix={TREE}/", *limits, "corpus",
                   timeout=timeout).stderr
    return int(log.split("stat::number_of_executed_units:")[1].split()[0])

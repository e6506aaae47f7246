"""Stacks are whole, and their frames have the right names or none."""
import os
import re
import socket

import pytest

from support.needs import need
from support.sampling import CUT, MODES, PROGRAMS, build, build_library, folded, pprof, sample


def build_plainly(work, family, source, *flags):
    """With that family's compiler and no plugin."""
    driver = {"gcc": "g++", "clang": "clang++"}[family] if source.endswith(".cc") else family
    return build(work, source, *flags, driver=need(driver))


def line_of(marker):
    lines = (PROGRAMS / "sort.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"line of {marker} " in line)


@pytest.mark.parametrize("family, flags", [
    ("gcc", "-pie -fPIE"), ("gcc", "-no-pie -gdwarf-4"), ("gcc", "-static"),
    ("gcc", "-fno-asynchronous-unwind-tables"), ("gcc", "-gsplit-dwarf"),
    ("clang", "-pie -fPIE"), ("clang", "-no-pie"), ("clang", "-fuse-ld=lld")])
def test_stacks_through_qsort(work, family, flags):
    sample(work, build_plainly(work, family, "sort.c", "-fomit-frame-pointer", *flags.split()))
    stacks = folded(work)
    assert stacks.total() > 250
    assert stacks.share("main") >= 0.99
    assert stacks.share(CUT) < 0.01
    assert stacks.share("main", "shuffle_and_sort", "sort_inlined") > 0.9
    assert stacks.share("compare", "spin") > 0.1

    work.run(work.perfregion, "report", "-f", "pprof", "-o", "profile.pb")
    raw = pprof(work, "-raw", "profile.pb")
    source = re.escape(str(PROGRAMS / "sort.c"))
    assert re.search(rf"sort_inlined {source}:{line_of('qsort')} .*\n"
                     rf" +shuffle_and_sort {source}:{line_of('sort_inlined')} ", raw)


@pytest.mark.parametrize("family", ["gcc", "clang"])
def test_cxx_names(work, family):
    sample(work, build_plainly(work, family, "names.cc"))
    stacks = folded(work)
    assert stacks.share("main", "f") > 0.4
    assert stacks.share("main", "geometry::Solver<double>::run",
                        "geometry::(anonymous namespace)::Hidden::step") > 0.4
    lambdas = {frame for frames in stacks for frame in frames if frame.endswith("operator()")}
    assert {frame[:22] for frame in lambdas} == {"geometry::Mesh::refine"}


def test_stripped_code_has_addresses_and_whole_stacks(work):
    program = build(work, "sort.c")
    symbols = {name: int(address, 16) for address, _, name in
               map(str.split, work.run("nm", "--defined-only", program).stdout.splitlines())}
    work.run("strip", program)
    sample(work, program)
    stacks = folded(work)
    assert stacks.share(CUT) < 0.01
    frames = [f"sort+{symbols[name]:#x}" for name in ("main", "shuffle_and_sort")]
    assert stacks.share(*frames) > 0.9


def test_separate_debug_file_is_used_only_if_it_belongs(work):
    program = build(work, "named.c")
    work.run("objcopy", "--only-keep-debug", program, "named.debug")
    work.run("objcopy", "--strip-all", "--add-gnu-debuglink=named.debug", program)
    sample(work, program, 30, "region")
    assert folded(work).share("main", "burn_ms") > 0.9

    work.run("objcopy", "--only-keep-debug", build(work, "shares.c"), "named.debug")
    sample(work, program, 30, "region")
    assert folded(work).through("main") == 0


def test_no_debug_server_is_asked(work):
    program = build(work, "named.c", "-s")
    with socket.create_server(("127.0.0.1", 0)) as server:
        settings = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
                    "DEBUGINFOD_TIMEOUT": 1, "no_proxy": "*"}
        sample(work, program, 30, "region", env=settings)
        assert folded(work).total() > 20
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.sanitizable
@pytest.mark.parametrize("mode", MODES)
def test_libraries_that_take_each_others_address(each_user, mode):
    build_library(each_user, "first")
    build_library(each_user, "second", "-Wl,--build-id=none")
    output = sample(each_user, build(each_user, "reload.c"), *["./first.so", "./second.so"] * 3,
                    mode=mode).stdout
    assert len(set(output.split())) < 6, "the test needs an address to be used again"
    stacks = folded(each_user)
    for name, other in (("first", "second"), ("second", "first")):
        own = stacks.under(f"./{name}.so")
        assert own.through("main", "enter_library", f"in_{name}") > 50
        assert own.through(f"in_{other}") == 0


@pytest.mark.sanitizable
def test_a_copy_of_a_loaded_library_will_do_and_another_build_will_not(work):
    library = build_library(work, "first")
    sample(work, build(work, "reload.c"), "./first.so", mode="environment")
    work.run("cp", library, "copy")
    (work / "copy").replace(library)
    assert folded(work).through("main", "enter_library", "in_first") > 10
    build_library(work, "second").replace(library)
    assert folded(work).through("in_second") == 0
    assert "first.so has changed" in work.run(work.perfregion, "report", "-f", "folded").stderr


def test_odd_stacks_are_whole_or_marked(work):
    sample(work, build(work, "odd_stacks.c"))
    stacks = folded(work)
    for name in ("no_tables", "wrong_tables", "circular_tables", "huge_frame"):
        assert stacks.under(name).share(CUT, name) > 0.9
    assert stacks.under("realigned_frame").share("main", "realigned_frame", "leaf") > 0.9
    assert stacks.under("signalled").share("main", "signalled") > 0.9
    assert stacks.under("signalled").share("[signal]", "handler", "leaf") > 0.9
    assert stacks.under("in_vdso").share("main", "in_vdso") > 0.9


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_stacks_through_the_plt(work, linker):
    sample(work, build(work, "odd_stacks.c", f"-fuse-ld={linker}"), "plt", hz=4000)
    stacks = folded(work)
    to_the_clock = stacks.through("main", "through_plt", "thread_cpu_ns", "[plt]")
    assert stacks.through("main", "through_plt", "[plt]") \
        == stacks.through("[plt]") - to_the_clock > 0
    assert stacks.through(CUT) == 0


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("mode", MODES)
def test_program_rebuilt_before_the_report(work, mode, build_id):
    flag = f"-Wl,--build-id={build_id}"
    sample(work, build(work, "lifetime.c", flag, output="app"), mode=mode)
    build(work, "lifetime.c", flag, "-Dbefore=renamed", "-Dafter=renamed_too", output="app")
    stacks = folded(work)
    warnings = work.run(work.perfregion, "report", "-f", "folded").stderr
    assert stacks.total() > 390
    assert stacks.through("renamed") == 0
    if mode == "run":
        assert stacks.share("before") > 0.6
    else:
        assert "app has changed" in warnings


def test_run_keeps_no_copy_of_a_stack_or_the_environment(work):
    program = build(work, "named.c")
    for mode, most_bytes in (("run", 20000), ("environment", 400000)):
        sample(work, program, 100, "region", mode=mode, env={"SECRET": "open sesame"})
        newest = max((work / "perfregion.data").glob("*.samples.*"), key=os.path.getmtime)
        assert b"open sesame" not in newest.read_bytes()
        assert newest.stat().st_size < most_bytes

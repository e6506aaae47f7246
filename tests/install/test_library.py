"""libperfregion needs libc only, can be unwound through, and is not bound to x86."""
import re

import pytest

from install.user import needed_libraries
from support.compilers import SOURCE
from support.needs import need
from support.workspace import calls_by_name

CROSS = "aarch64-linux-gnu"


def test_it_needs_only_libc(work):
    needed = needed_libraries(work, work.prefix / "lib/libperfregion.so")
    assert {name for name in needed if not name.startswith("ld-")} == {"libc.so.6"}


def test_a_crash_handler_can_unwind_from_every_function(work):
    library = work.prefix / "lib/libperfregion.so"
    work.run("strip", library, "-o", "stripped.so")  # .debug_frame is of no use in a process
    frames = work.run("readelf", "--debug-dump=frames", "stripped.so").stdout
    described = [range(int(start, 16), int(end, 16))
                 for start, end in re.findall(r" FDE .* pc=(\w+)\.\.(\w+)", frames)]
    # The start files' functions, which are not ours, have no size.
    functions = re.findall(r"^(\w+) \w+ [tT] (\S+)$", work.run("nm", "-S", library).stdout, re.M)
    assert "perfregion_enter_v1" in {name for _, name in functions}
    assert [name for address, name in functions
            if not any(int(address, 16) in span for span in described)] == []


@pytest.mark.parametrize("call, linked, left_out", [
    ('perfregion_end(perfregion_begin("a"))', "gate_init", "perfregion_counter_open"),
    ("perfregion_counter_close(0)", "perfregion_counter_open", "gate_init")])
def test_a_static_program_links_only_what_it_reaches(work, call, linked, left_out):
    (work / "app.c").write_text(f"#include <perfregion/counter.h>\nint main(void) {{ {call}; }}")
    symbols = work.run("nm", work.compile("app.c", "-static")).stdout.split()
    assert linked in symbols and left_out not in symbols


def test_it_builds_and_measures_on_aarch64(work):
    compiler, emulator = need(f"{CROSS}-gcc", f"gcc-{CROSS}"), need("qemu-aarch64", "qemu-user")
    work.run("cmake", "-S", SOURCE, "-B", "arm", f"-DCMAKE_C_COMPILER={compiler}",
             "-DPERFREGION_COMPILERS=none", "-DPERFREGION_TOOLS=OFF", "-DBUILD_TESTING=OFF",
             "-DPERFREGION_WERROR=ON")
    work.run("cmake", "--build", "arm", timeout=600)
    work.run(compiler, "-O2", "-static", "-D_GNU_SOURCE", "-Iarm/include",
             f"-I{SOURCE}/tests/support", SOURCE / "tests/core/programs/jumps.c",
             "arm/lib/libperfregion.a", "-o", "jumps")
    work.run(emulator, "./jumps", "jumps_within_a_region",
             env={"PERFREGION_OUTPUT": "perfregion.data", "PERFREGION_EVENTS": "none"})
    report = work.report()
    assert calls_by_name(report) == {"around": 1, "outer": 1, "inner": 1}
    assert sum(region["abandoned"] for region in report["regions"]) == 2

"""What the runtime needs of a stack and of glibc's static TLS, as docs/safety.md states it."""
import re
from pathlib import Path

import pytest

from support.compilers import SOURCE
from support.scenarios import ALL_MODES, Outcome

PROGRAMS = Path(__file__).parent / "programs"
MANUAL = (SOURCE / "docs/safety.md").read_text()


def stated_bytes(row):
    return int(re.search(rf"^\| {row}.*\| (\d+) KiB \|$", MANUAL, re.M)[1]) * 1024


@pytest.mark.parametrize("situation", ["steady", "warning", "first"])
@pytest.mark.parametrize("mode", ALL_MODES)
def test_an_edge_needs_no_more_stack_than_stated(work, program, mode, situation):
    outcome = Outcome(work, mode, program("small_stack.c", "-Wl,-z,now"), "measures", situation)
    row = "Any edge, with" if mode == "environment" else \
        "Any edge of a thread" if situation == "steady" else "A thread's first region"
    assert 200 < int(outcome.result.stdout.split()[0]) <= stated_bytes(row)


LOADER = r"""
#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **paths) {
    for (int i = 2; i < count; i++)
        dlopen(paths[i], RTLD_NOW);
    puts(dlopen(paths[1], RTLD_NOW) ? "loaded" : dlerror());
}
"""
GREEDY = """
static __thread __attribute__((tls_model("initial-exec"))) char room[SIZE];
char *use(void) { return room; }
"""


def test_the_cures_for_used_up_static_tls(work):
    (work / "loader.c").write_text(LOADER)
    (work / "greedy.c").write_text(GREEDY)
    greedy = [work.compile("greedy.c", "-shared", "-fPIC", f"-DSIZE={size}", output=f"{size}.so",
                           link=None) for size in (1024, 512, 256, 128, 64, 32)]
    marked = work.compile(PROGRAMS / "library.c", "-shared", "-fPIC", '-DLIBRARY_NAME="a"')
    command = [work.compile("loader.c", link=None), marked, *greedy]
    assert "cannot allocate memory in static TLS block" in work.run(*command).stdout
    tunable = re.search(r"`GLIBC_TUNABLES=(\S+)`", MANUAL)[1]
    for cure in {"GLIBC_TUNABLES": tunable}, {"LD_PRELOAD": work.prefix / "lib/libperfregion.so.1"}:
        assert work.run(*command, env=cure).stdout == "loaded\n"

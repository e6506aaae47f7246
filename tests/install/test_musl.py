"""libperfregion under musl, built as the docs say, and measured by the usual command."""
import shutil

import pytest

from install.user import PROGRAMS, assert_measured
from support.compilers import SOURCE, default_compiler
from support.needs import need, need_that
from support.sampling import folded
from support.scenarios import GATE_MODES, LAUNCHER_MODES, Outcome, Program
from support.snippets import link_source, snippet
from support.workspace import Workspace, by_name

CORE_PROGRAMS = SOURCE / "tests/core/programs"


@pytest.fixture(scope="module")
def musl(module_work):
    """A workspace whose library is musl's."""
    need("musl-gcc", "musl-tools")
    need_that(default_compiler("gcc"), "a plugin for gcc")
    link_source(module_work)
    shutil.copy(PROGRAMS / "project/app.c", module_work.path)
    script = snippet("docs/shipping.md", "musl-gcc")
    module_work.run("sh", "-ec", script.replace("=perfregion.so", f"={module_work.plugin}"),
                    timeout=600)
    return Workspace(module_work.path, module_work / "musl")


@pytest.fixture(scope="module", params=["shared", "static"])
def portable(request, musl, prefix):
    return Program(musl, PROGRAMS / "portable.c", f"-fplugin={prefix}/lib/perfregion.so",
                   *["-static"] * (request.param == "static"), driver="musl-gcc")


def test_the_documented_build(musl, work):
    assert_measured(work.run, work.perfregion, musl / "app")


@pytest.mark.parametrize("mode", [*GATE_MODES, *LAUNCHER_MODES])
def test_threads_forks_signals_and_jumps(work, portable, mode):
    work = work.as_normal_user("nobody")
    outcome = Outcome(work, mode, portable, "serves").expect(
        {"thread": 10, "child": 5, "handler": 1, "jumps": 1, "works": 1}, inside=16,
        abandoned={"jumps": 1})
    if mode == "run":
        assert 100 <= by_name(outcome.report["regions"])["works"]["counters"]["page-faults"] <= 103
    if mode == "sample":
        assert folded(work).under("works").through("works") > 0


def test_a_marked_library_can_be_loaded_later(work, musl):
    """musl keeps no room for a library's thread-local variables to be found without a call."""
    library = musl.compile(CORE_PROGRAMS / "library.c", "-shared", "-fPIC", driver="musl-gcc")
    host = Program(musl, CORE_PROGRAMS / "host.c", "-DPERFREGION_OFF", "-Wl,--as-needed",
                   driver="musl-gcc")
    Outcome(work, "run", host, "loads_in_turn", library).expect(
        {"library": 1, "library unloading": 1}, inside=1)

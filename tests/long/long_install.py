"""The docs' commands for installing, word for word, on a private copy of this machine."""
import shutil

from install.conftest import machine  # noqa: F401
from install.user import PROGRAMS, assert_measured
from support.snippets import link_source, snippet


def test_from_source_and_as_a_package(machine):  # noqa: F811
    def type_in(script):
        machine.run("sh", "-ec", script.replace("sudo ", ""), timeout=3600)

    link_source(machine.work)
    shutil.copy(PROGRAMS / "project/app.c", machine.work.path)
    # One plugin is enough, and the choice stays in the cache.
    machine.run("cmake", "-S", ".", "-B", "build", "-GNinja", "-DPERFREGION_COMPILERS=cc")
    type_in(snippet("docs/install.md", "ldconfig"))
    assert_measured(machine.run, "/usr/local/bin/perfregion", "./a.out")
    type_in(snippet("docs/install.md", "cpack"))
    assert_measured(machine.run, "/usr/bin/perfregion", "./a.out")

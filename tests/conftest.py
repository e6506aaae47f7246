"""Fixtures for all end-to-end tests, and the rule about skips."""
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.compilers import BUILD, default_compiler  # noqa: E402
from support.needs import EXCUSED, need_that  # noqa: E402
from support.workspace import Workspace  # noqa: E402

CTEST_SKIPPED = 77


@contextmanager
def public_directory():
    """pytest's own temporary directories, and often the checkout, are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="perfregion-test-") as name:
        os.chmod(name, 0o755)
        yield Path(name)


@pytest.fixture(scope="session")
def prefix():
    """A copy of the build's bin, lib and include that every user can read."""
    os.umask(0o022)
    with public_directory() as path:
        for part in ("bin", "lib", "include"):
            if (BUILD / part).exists():
                shutil.copytree(BUILD / part, path / part, symlinks=True)
        yield path


@pytest.fixture
def work(prefix):
    """A workspace that runs commands as the user who runs the tests."""
    with public_directory() as path:
        yield Workspace(path, prefix)


@pytest.fixture(scope="module")
def module_work(prefix):
    """A workspace for programs that several tests of a module share."""
    with public_directory() as path:
        yield Workspace(path, prefix)


@pytest.fixture(params=["root", "nobody"] if os.geteuid() == 0 else ["user"])
def each_user(request, prefix):
    """A workspace as root and another as nobody; for anyone else, one as that user."""
    with public_directory() as path:
        yield Workspace(path, prefix, "nobody" if request.param == "nobody" else None)


@pytest.fixture(scope="session", params=["gcc", "clang"])
def compiler(request):
    """The default compiler of each family."""
    return need_that(default_compiler(request.param), f"a plugin for {request.param}")


@pytest.fixture
def stolen_ns():
    """Tells how long a hypervisor has had this machine's CPUs since the test began."""
    def so_far():
        ticks = int(Path("/proc/stat").read_text().split()[8])
        return ticks * 10**9 // os.sysconf("SC_CLK_TCK")
    before = so_far()
    return lambda: so_far() - before


@pytest.fixture
def sampled(stolen_ns):
    """What the samples of so much CPU time should add up to, in a unit of `unit_ns`. As with perf,
    stolen time can add to them."""
    def about(expected, rel=0.1, unit_ns=10**6):
        stolen = stolen_ns() / unit_ns
        return pytest.approx(expected + stolen / 2, abs=expected * rel + stolen / 2)
    return about


@pytest.fixture(scope="session")
def resident_library(prefix):
    return Workspace(prefix, prefix).compile(Path(__file__).parent / "support/resident.c",
                                             "-shared", "-fPIC", output="resident.so", link=())


@pytest.fixture(autouse=True)
def resident_code(request, monkeypatch):
    """Where faults are counted exactly, the page cache must have no say in their number."""
    if request.node.get_closest_marker("counts_faults"):
        monkeypatch.setenv("LD_PRELOAD", str(request.getfixturevalue("resident_library")))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("PERFREGION_TEST_STRICT"):
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected failure"
        if not reason.endswith(EXCUSED):
            report.outcome = "failed"
            report.longrepr = f"this skip is not allowed in CI: {reason}"


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and "skipped" in reporter.stats and "passed" not in reporter.stats:
        session.exitstatus = CTEST_SKIPPED

"""Fixtures for all end-to-end tests, and the rules about skips and disturbed tests."""
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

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


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("PERFREGION_TEST_STRICT"):
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected failure"
        if not reason.endswith(EXCUSED):
            report.outcome = "failed"
            report.longrepr = f"this skip is not allowed in CI: {reason}"


def pages_taken_away():
    """By the kernel, from any process: to move them, or to free them."""
    return [line for line in Path("/proc/vmstat").read_text().splitlines()
            if line.startswith(("pgmigrate_", "pgsteal_"))]


def pytest_runtest_protocol(item, nextitem):
    """A page that is taken away faults again, so a count of faults then has no known true value.
    Only such a test, and only if that happened while it ran, gets a second try."""
    if not item.get_closest_marker("counts_faults"):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    before = pages_taken_away()
    reports = runtestprotocol(item, nextitem=nextitem, log=False)
    if any(report.failed for report in reports) and pages_taken_away() != before:
        item.warn(pytest.PytestWarning("run again, since the kernel took pages away meanwhile"))
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == 0 and "skipped" in reporter.stats and "passed" not in reporter.stats:
        session.exitstatus = CTEST_SKIPPED

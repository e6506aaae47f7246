"""What a test may have to do without. Every skip comes from here, and names what is missing."""
import os
import platform
import shutil
from pathlib import Path

import pytest

# With PERFREGION_TEST_STRICT set, as in CI, a skip fails unless its reason ends like this.
EXCUSED = ", which Debian cannot supply"


def need_that(condition, what, excused=False):
    """Returns `condition`, or skips the test."""
    return condition or pytest.skip(f"needs {what}{EXCUSED if excused else ''}")


def need(thing, package=None):
    """The path of a program, given its name; or of any file, given as a Path."""
    found = thing.exists() and thing if isinstance(thing, Path) else shutil.which(thing)
    return need_that(found, f"{thing} (package {package or thing})")


def need_hardware(condition, what):
    return need_that(condition, what, excused=True)


def need_root(purpose):
    need_that(os.geteuid() == 0, f"root, {purpose}")


def need_x86_64(purpose):
    need_hardware(platform.machine() == "x86_64", f"x86-64, {purpose}")

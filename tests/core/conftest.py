from pathlib import Path

import pytest

from support.scenarios import Program

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="module")
def program(module_work):
    """program("jumps.c") is built once for all the tests of a module."""
    known = {}

    def find(name, *flags, **options):
        key = (name, flags, tuple(options.items()))
        return known.setdefault(key, Program(module_work, PROGRAMS / name, *flags, **options))
    return find

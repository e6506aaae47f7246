from functools import cache, partial
from pathlib import Path

import pytest

from support.gate import Play
from support.needs import need
from support.scenarios import Program

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(autouse=True)
def real_perf():
    need("perf", "linux-perf")


@pytest.fixture(scope="module")
def program(module_work):
    """program("actor.c") is built once for all the tests of a module."""
    @cache
    def find(name, *flags, **options):
        return Program(module_work, PROGRAMS / name, *flags, **options)
    return find


@pytest.fixture(scope="module")
def actor(program):
    return program("actor.c")


@pytest.fixture(scope="module")
def deny(program):
    return program("deny.c").path()


@pytest.fixture
def play(each_user, actor):
    """play(way, script) as each user."""
    return partial(Play, each_user, actor)

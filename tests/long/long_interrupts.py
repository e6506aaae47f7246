"""A signal at each instruction of every kind of edge, in new threads and in forked children."""
import pytest

from support.interrupts import (CALLS_PER_ROUND, SOURCE, STRETCHES_TO_JUMP_FROM,
                                check_handler_enters, check_handler_jumps)
from support.scenarios import ALL_MODES, Program

pytestmark = [pytest.mark.parametrize("mode", ALL_MODES),
              pytest.mark.parametrize("where", ["in_threads", "in_children"])]


@pytest.fixture(scope="module")
def interrupts(module_work):
    return Program(module_work, SOURCE)


@pytest.mark.parametrize("stretch", CALLS_PER_ROUND)
def test_a_handler_enters_a_region(each_user, interrupts, mode, where, stretch):
    check_handler_enters(each_user, interrupts, mode, where, stretch)


@pytest.mark.parametrize("stretch", STRETCHES_TO_JUMP_FROM)
def test_a_handler_jumps(each_user, interrupts, mode, where, stretch):
    check_handler_jumps(each_user, interrupts, mode, where, stretch)

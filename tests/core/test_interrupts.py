"""A signal at each instruction of a region's edges. long/long_interrupts.py has more stretches."""
import pytest

from support.interrupts import check_handler_enters, check_handler_jumps
from support.scenarios import ALL_MODES

pytestmark = pytest.mark.parametrize("mode", ALL_MODES)


@pytest.fixture
def interrupts(program):
    return program("interrupts.c")


def test_a_handler_can_start_the_thread_that_it_interrupts(each_user, interrupts, mode):
    check_handler_enters(each_user, interrupts, mode, "in_threads", "first_call")


def test_a_handler_can_interrupt_a_task_at_any_instruction(work, interrupts, mode):
    check_handler_enters(work, interrupts, mode, "in_threads", "task_turns")


def test_a_handler_can_jump_from_any_instruction(work, interrupts, mode):
    check_handler_jumps(work, interrupts, mode, "in_threads", "later_call")

"""Measuring adds a bounded stack to a program that relies on tail calls, and counts them all."""
import pytest

from support.scenarios import Outcome
from support.service import Attached, Service
from support.workspace import by_name, calls_by_name

ADDED_STACK = 6 * 1024
ROUNDS = 100000


@pytest.fixture
def last_calls(program, compiler):
    return program("last_calls.c", "-Wl,-z,now", compiler=compiler)


def measure(work, last_calls, mode, scenario, rounds):
    idle = work.run(last_calls.path(), scenario, rounds).stdout
    outcome = Outcome(work, mode, last_calls, scenario, rounds)
    assert outcome.warnings == []
    assert int(outcome.result.stdout.split()[0]) <= int(idle.split()[0]) + ADDED_STACK
    return outcome


@pytest.mark.parametrize("mode", ["run", "sample", "environment", "stat"])
def test_functions_that_jump_to_each_other(work, last_calls, mode):
    outcome = measure(work, last_calls, mode, "mutual", ROUNDS)
    outcome.expect_calls({"even": ROUNDS + 1, "odd": ROUNDS}, inside=1)
    if outcome.report:
        regions = by_name(outcome.report["regions"])
        assert regions["even"]["self_ns"] + regions["odd"]["self_ns"] == \
            pytest.approx(regions["even"]["total_ns"], abs=4)


@pytest.mark.parametrize("mode", ["trace", "in-process"])
def test_a_trace_has_the_calls_that_jumped(work, last_calls, mode):
    measure(work, last_calls, mode, "mutual", 1000).expect_calls(
        {"even": 1001, "odd": 1000}, inside=1)


def test_a_jump_out_of_two_regions(work, last_calls):
    measure(work, last_calls, "run", "two_regions", ROUNDS).expect_calls(
        {"nested": ROUNDS + 1, "statement": ROUNDS}, inside=0)


@pytest.mark.parametrize("rounds", [100, ROUNDS])
def test_a_handler_includes_its_last_call(work, last_calls, rounds):
    outcome = measure(work, last_calls, "run", "interpreter", rounds)
    outcome.expect_calls({"load": rounds, "add": rounds, "store": rounds, "halt": 1}, inside=1)
    regions = by_name(outcome.report["regions"])
    slept = int(outcome.result.stdout.split()[1]) * 0.99
    assert regions["store"]["self_ns"] >= slept
    assert all(regions[name]["total_ns"] >= slept for name in ("load", "add", "store"))
    assert "load/add/store/halt" in outcome.paths()


def test_an_interpreter_in_a_fiber_that_keeps_yielding(work, last_calls):
    measure(work, last_calls, "run", "yielding_interpreter", 300).expect_calls(
        {"load": 300, "add": 300, "store": 300, "halt": 1}, inside=1)


def test_jumps_among_true_recursion(work, last_calls):
    measure(work, last_calls, "run", "alternating", 3000).expect_calls(
        {"descend": 3001, "relay": 3000}, inside=0)


def test_a_longjmp_abandons_the_calls_that_jumped_too(work, last_calls):
    calls = {"ping": 101, "pong": 100}
    Outcome(work, "run", last_calls, "left_by_longjmp", 100).expect_calls(calls, 0, calls)


def test_attaching_to_a_program_that_jumps(work, last_calls):
    with Service(work, last_calls.path(), "serves") as service:
        with Attached(work, service.pid, "run", "-e", "none") as launcher:
            service.do("count")
            launcher.detach()
        service.do("count")
        service.finish()
    assert calls_by_name(work.report()) == {"even": 1000001, "odd": 1000000}

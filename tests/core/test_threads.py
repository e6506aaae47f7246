"""Threads that come, go and are torn down."""
import pytest

from support.scenarios import ALL_MODES, Outcome

pytestmark = pytest.mark.parametrize("mode", ALL_MODES)


@pytest.fixture
def threads(program):
    return program("threads.c")


@pytest.mark.sanitizable
def test_eight_threads_give_eight_rows(each_user, threads, mode):
    outcome = Outcome(each_user, mode, threads, "eight_threads").expect({"work": 8000}, inside=8000)
    if outcome.report:
        rows = outcome.report["threads"]
        assert [row["regions"][0]["calls"] for row in rows] == [1000] * 8
        assert len({row["tid"] for row in rows}) == 8
        assert sorted(row["name"] for row in rows) == [
            "a name longer than the kernel's", "e", "f", "g", "h", "renamed late", "twin", "twin"]


def test_a_region_is_abandoned_when_its_thread_ends(each_user, threads, mode):
    Outcome(each_user, mode, threads, "end_inside_regions").expect(
        {"exits": 1, "cancelled": 1, "doomed": 3000, "after": 1}, inside=3003,
        abandoned={"exits": 1, "cancelled": 1})


@pytest.mark.sanitizable
def test_regions_in_key_destructors_belong_to_their_thread(each_user, threads, mode):
    outcome = Outcome(each_user, mode, threads, "regions_in_key_destructors").expect(
        {"body": 1, "key destructor": 1}, inside=2)
    assert not outcome.report or len(outcome.report["threads"]) == 1


def test_many_short_threads_leave_nothing_behind(each_user, threads, mode):
    count = 10000 if mode in ("run", "environment") else 1000
    Outcome(each_user, mode, threads, "many_short_threads", count, shell="ulimit -n 256").expect(
        {"short": count}, inside=count)


def test_the_smallest_stack_is_enough(each_user, threads, mode):
    Outcome(each_user, mode, threads, "smallest_stack").expect({"short": 1}, inside=1)


def test_the_process_ends_with_its_last_thread(each_user, threads, mode):
    Outcome(each_user, mode, threads, "main_thread_leaves_first").expect(
        {"exits": 1, "last": 2}, inside=3, abandoned={"exits": 1})

"""`perfregion compare` beside a CPU hog that comes and goes, on the one CPU that all share."""
import os
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
COMPARISONS = int(os.environ.get("PERFREGION_TEST_COMPARISONS", 50))


@pytest.fixture(scope="module")
def failures(module_work):
    work = module_work
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    program = work.compile(PROGRAMS / "fifty.c")

    def count(percent):
        statuses = [work.run(*one_cpu, work.perfregion, "compare", "-enone", "--fail-above=time=5",
                             f"{program} 0", f"{program} {percent}", status=None).returncode
                    for _ in range(COMPARISONS)]
        assert set(statuses) <= {0, 1}
        print(f"{percent}% slower: {sum(statuses)} of {COMPARISONS} comparisons failed")
        return sum(statuses)

    with work.start(*one_cpu, work.compile(PROGRAMS / "hog.c", link=())) as hog:
        yield count
        hog.kill()


def test_unchanged_code_with_50_regions_fails_at_most_5_times_in_100(failures):
    assert failures(0) <= 0.05 * COMPARISONS


def test_one_region_that_is_20_percent_slower_fails_at_least_90_times_in_100(failures):
    assert failures(20) >= 0.9 * COMPARISONS

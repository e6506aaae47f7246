"""Each fuzzer for two minutes, from a new seed each time."""
import pytest

from support.fuzzing import TARGETS, build_fuzzers, fuzz


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_it(work, target):
    build_fuzzers(work)
    runs = fuzz(work, target, "-max_total_time=120", timeout=600)
    print(f"{target}: {runs} inputs")
    assert runs > 1000

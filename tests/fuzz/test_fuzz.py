"""A short, seeded run of each fuzzer. long.sh runs them for longer."""
import pytest

from support.fuzzing import TARGETS, build_fuzzers, fuzz

pytestmark = pytest.mark.sanitizable


@pytest.fixture(scope="module", autouse=True)
def fuzzers(module_work):
    build_fuzzers(module_work)


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_it(work, target):
    runs = 1000 if target == "profile" else 20000
    assert fuzz(work, target, "-seed=1", f"-runs={runs}", timeout=600) == runs

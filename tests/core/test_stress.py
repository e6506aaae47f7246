"""Threads, forks, signals, exceptions and longjmp at random. long.sh runs many more seeds."""
import pytest

from support.scenarios import ALL_MODES, GATE_MODES
from support.stress import check_against_model, check_survives_perfs_death


@pytest.mark.parametrize("mode", ALL_MODES)
def test_counts_match_the_model(each_user, program, compiler, mode):
    seed = ALL_MODES.index(mode) + (100 if compiler.family == "gcc" else 200)
    check_against_model(each_user, program("stress.cc", compiler=compiler), mode, seed)


@pytest.mark.parametrize("mode", GATE_MODES)
def test_the_program_outlives_perf(each_user, program, compiler, mode):
    check_survives_perfs_death(each_user, program("stress.cc", compiler=compiler), mode, seed=1)

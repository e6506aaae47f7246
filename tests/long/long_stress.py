"""The stress test, 200 seeds in a row, through every mode, compiler and user in turn."""
import pytest

from support.scenarios import ALL_MODES, GATE_MODES, Program
from support.stress import SOURCE, check_against_model, check_survives_perfs_death


@pytest.fixture(scope="module")
def stress(module_work, compiler):
    return Program(module_work, SOURCE, compiler=compiler)


@pytest.mark.parametrize("seed", range(1, 201))
def test_stress(each_user, stress, seed):
    check_against_model(each_user, stress, ALL_MODES[seed % len(ALL_MODES)], seed)
    if seed % 10 == 0:
        check_survives_perfs_death(each_user, stress, GATE_MODES[seed // 10 % 2], seed)

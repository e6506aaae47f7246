from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def steps(module_work):
    return module_work.compile(Path(__file__).parent / "programs/steps.c", "-D_GNU_SOURCE")

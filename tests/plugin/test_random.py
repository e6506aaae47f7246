"""Random control flow must leave the trace that the model predicts.

CONFORMANCE_SEED=N tries other programs.
"""
import os

from plugin.corpus import LEVELS, over_the_matrix
from plugin.random_programs import random_program

SEED = os.environ.get("CONFORMANCE_SEED", "1")
CASES = 12


@over_the_matrix
def test_random_programs(toolchain, level, language):
    text = random_program(f"{SEED} {level}", language, CASES)
    toolchain.link(language, "-w", *LEVELS[level], toolchain.write("random", language, text))
    toolchain.check_cases()

"""Each of the runtime's requests for memory and descriptors fails in turn."""
import itertools
import shutil
from pathlib import Path

import pytest

from support.scenarios import GATE_MODES, Outcome
from support.workspace import calls_by_name

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="module")
def saboteur(module_work):
    return module_work.compile(PROGRAMS / "failing_calls.c", "-D_GNU_SOURCE", "-shared", "-fPIC",
                               link=None)


def is_whole_or_explained(outcome):
    if outcome.warnings:
        return True
    if outcome.mode in GATE_MODES:
        return outcome.perf_counts() == [2, 0]
    return calls_by_name(outcome.report) == {"body": 1, "key destructor": 1}


@pytest.mark.parametrize("lasting", [False, True])
@pytest.mark.parametrize("mode", ["stat", "trace", "sample", "environment"])
def test_the_program_is_unharmed_and_no_loss_is_silent(work, program, saboteur, mode, lasting):
    failed = set()
    for turn in itertools.count(1):
        shutil.rmtree(work / "perfregion.data", ignore_errors=True)
        (work / "failures.txt").write_text("")
        outcome = Outcome(work, mode, program("threads.c"), "regions_in_key_destructors",
                          shell=f"export LD_PRELOAD={saboteur} FAIL_AT={turn}"
                                + " FAIL_ON=1" * lasting)
        failures = (work / "failures.txt").read_text().split()
        assert outcome.result.stdout == "done\n"
        assert is_whole_or_explained(outcome), f"call {turn}: {failures}"
        if not failures:
            break
        failed.add(failures[0])
    assert outcome.warnings == []
    assert {"mmap", "pthread_key_create", "pthread_setspecific"} <= failed

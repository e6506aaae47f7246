"""A signal at each instruction of the runtime in turn: see core/programs/interrupts.c."""
from collections import Counter
from pathlib import Path

from support.needs import need_x86_64
from support.scenarios import GATE_MODES, Outcome
from support.workspace import calls_by_name

SOURCE = Path(__file__).parent.parent / "core/programs/interrupts.c"
CALLS_PER_ROUND = {
    "first_call": {"victim": 1},
    "by_name": {"victim": 1},
    "later_call": {"victim": 2},
    "nested_call": {"around": 1, "victim": 2},
    "resumes": {},
    "task_turns": {"victim": 1},
}
# The others hold something that only the program can end.
STRETCHES_TO_JUMP_FROM = ("first_call", "later_call", "nested_call")


def run_rounds(work, program, mode, where, stretch, handler):
    need_x86_64("for its trap flag")
    outcome = Outcome(work, mode, program, where, stretch, handler)
    rounds, signals, measured = map(int, outcome.result.stdout.split()[:3])
    # Stepping is slow, so it also lists paths that a round at full speed does not take.
    assert signals >= 25
    return outcome, rounds, signals, measured


def check_handler_enters(work, program, mode, where, stretch):
    """The interrupted call is always measured; the handler's is, or is counted as lost."""
    outcome, rounds, signals, measured = run_rounds(work, program, mode, where, stretch, "enters")
    calls = Counter({name: count * rounds for name, count in CALLS_PER_ROUND[stretch].items()})
    calls += Counter(after=rounds, handler=measured, parent=int(where == "in_children"))
    assert all("a signal arrived at the edge" in line for line in outcome.warnings)
    inside = sum(calls.values()) - calls["around"] + rounds * (stretch == "resumes")
    outcome.expect_calls(calls, inside)
    assert not outcome.report or outcome.report["lost"]["calls"] == signals - measured


def check_handler_jumps(work, program, mode, where, stretch):
    """The next region is measured as if nothing had happened, and perf is off after it."""
    outcome, rounds, _, _ = run_rounds(work, program, mode, where, stretch, "jumps")
    assert outcome.warnings == []
    if outcome.report:
        assert calls_by_name(outcome.report)["after"] == rounds
        assert [path for path in outcome.paths() if path.endswith("after")] == ["after"]
        assert outcome.report["lost"]["calls"] == 0
    elif mode in GATE_MODES:
        inside, outside = outcome.perf_counts()
        assert inside >= rounds and outside == 0
    else:
        assert outcome.traced_calls()["after"] == rounds

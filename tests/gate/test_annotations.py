"""From an annotation, through each default compiler, to the real perf's output."""
from collections import Counter

import pytest

from support.gate import ALL_WAYS, BY_HAND, LAUNCHED, counting, counts_in, perf_command

pytestmark = pytest.mark.parametrize("level", ["-O0", "-O2"])


@pytest.mark.parametrize("way", ALL_WAYS)
def test_a_breakpoint_counts_the_calls_in_regions_alone(each_user, program, compiler, level, way):
    annotated = program("annotated.c", level, compiler=compiler)
    each_user.run(*perf_command(each_user, way, "stat", *counting(annotated)), annotated.path(),
                  "mixed")
    assert counts_in((each_user / "counts.csv").read_text()) == [200, 0]


@pytest.mark.parametrize("way", ALL_WAYS)
def test_recursion_switches_perf_once(each_user, program, compiler, level, way):
    annotated = program("annotated.c", level, compiler=compiler)
    stderr = each_user.run(*perf_command(each_user, way, "stat", "-e", "task-clock"),
                           annotated.path(), "recursive").stderr
    switches = [line for line in stderr.splitlines() if line.startswith("Events ")]
    if way in BY_HAND:
        # perf's first line is about --delay=-1.
        assert switches == ["Events disabled", "Events enabled", "Events disabled"]
    else:
        assert not switches and "perfregion: 1 outermost region ran" in stderr


@pytest.mark.parametrize("way", LAUNCHED)
def test_samples_fall_in_regions_and_have_symbols(each_user, program, compiler, level, way):
    library = program("phases_library.c", level, "-shared", "-fPIC", compiler=compiler)
    phases = program("phases.c", level, compiler=compiler)
    each_user.run(*perf_command(each_user, way, "record", "-B", "-e", "cpu-clock:u", "-F", "2000"),
                  phases.path(), library.path())
    symbols = Counter(line.split()[1] for line in
                      each_user.run("perf", "script", "-F", "ip,sym").stdout.splitlines())
    assert min(symbols["solve"], symbols["solve_in_library"]) > 30, symbols
    assert symbols["solve"] + symbols["solve_in_library"] >= 0.97 * symbols.total(), symbols

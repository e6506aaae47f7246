"""A program built with sanitizers gets no report from the runtime, which is built without."""
import pytest

from support.scenarios import ALL_MODES, Outcome

pytestmark = [pytest.mark.parametrize("mode", ALL_MODES),
              pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])]


def test_threads(work, program, compiler, mode, sanitizers):
    threads = program("threads.c", f"-fsanitize={sanitizers}", compiler=compiler)
    Outcome(work, mode, threads, "eight_threads").expect({"work": 8000}, inside=8000)


def test_threads_that_outlive_main(work, program, mode, sanitizers):
    processes = program("processes.c", f"-fsanitize={sanitizers}")
    no_lingering = {"TSAN_OPTIONS": "atexit_sleep_ms=0"}
    Outcome(work, mode, processes, "edges_of_life", env=no_lingering).expect(
        {"constructor": 1, "destructor": 1, "atexit": 1, "detached": 4, "forever": 1}, inside=7,
        abandoned={"forever": 1}, untraced={"forever": int(mode == "in-process")})


def test_forks(work, program, mode, sanitizers):
    Outcome(work, mode, program("processes.c", f"-fsanitize={sanitizers}"), "forks").expect(
        {"outer": 1, "before": 2, "child": 4, "after": 5}, inside=12)

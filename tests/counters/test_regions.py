"""The counters of `perfregion run`."""
import mmap
import os
import resource
from pathlib import Path

import pytest

from support.needs import need, need_hardware, need_that
from support.scenarios import Program
from support.tracefs import WITH_TRACEFS
from support.workspace import by_name

MANY_PAGES = 5000
MANY_CALLS = 1500
PMUS = Path("/sys/bus/event_source/devices")


@pytest.fixture(scope="module")
def regions(module_work):
    return Program(module_work, Path(__file__).parent / "programs/regions.c", "-Wl,-z,now")


class Measured:
    def __init__(self, work, program, *arguments, events=None, before=(), **options):
        result = work.run(*before, work.perfregion, "run", *(["-e", events] if events else []),
                          "sh", "-c", 'exec "$0" "$@" 2>stderr.txt', program.path(), *arguments,
                          **options)
        *facts, last = result.stdout.splitlines()
        assert last == "done"
        self.told = {name: int(value) for name, value in (line.rsplit(" ", 1) for line in facts)}
        self.table = result.stderr
        self.warnings = (work / "stderr.txt").read_text().splitlines()
        self.report = work.report()
        self.events = by_name(self.report["events"])
        self.regions = by_name(self.report["regions"])

    def count(self, region, event="page-faults"):
        return self.regions[region]["counters"][event]

    def counts(self, *names, event="page-faults"):
        return [self.count(name, event) for name in names]


@pytest.fixture(params=["rings", "more events", "denied"])
def measure(request, each_user, regions, deny):
    """Runs a scenario by each of the ways in which software events are read."""
    def run(*scenario):
        denied = request.param == "denied"
        events = "minor-faults,context-switches,cpu-clock,page-faults,cs,task-clock"
        measured = Measured(each_user, regions, *scenario, before=deny() if denied else (),
                            events=events if request.param == "more events" else None)
        assert ["getrusage" in line and "seccomp" in line and "--cap-add" in line
                for line in measured.warnings] == [True] * denied
        return measured
    return run


@pytest.mark.counts_faults
def test_fresh_pages_are_counted_exactly_and_the_runtimes_own_are_not(measure):
    assert measure("faults").counts("once", "often", "never", "parent") == [1234, 300, 0, 1534]


@pytest.mark.counts_faults
def test_paging_in_the_runtimes_code_is_charged_to_no_region(each_user, regions):
    assert Measured(each_user, regions, "cold").counts("once", "often", "parent", "child") == \
        [1234, 300, 1534 + MANY_PAGES, 77]


def test_sleeps_are_switches_and_no_cpu_time(measure):
    measured = measure("sleeps")
    assert 100 <= measured.count("sleeps", "context-switches") < 200
    assert 0 < measured.count("sleeps", "task-clock") < measured.regions["sleeps"]["total_ns"] / 10


def test_the_wait_for_a_cpu_goes_to_the_region_that_used_up_its_turn(each_user, regions):
    measured = Measured(each_user, regions, "shares_a_cpu")
    parent, child = measured.counts("parent", "child", event="context-switches")
    assert child > 0.75 * parent > 0


@pytest.mark.counts_faults
def test_a_busy_neighbour_adds_nothing(measure):
    measured = measure("neighbour")
    assert measured.count("quiet") == 10 and measured.count("neighbour") >= 50
    assert measured.count("quiet", "task-clock") < measured.regions["quiet"]["total_ns"] / 10


def test_task_clock_is_the_threads_own_cpu_time(measure):
    measured = measure("cpu_time")
    assert measured.count("bursts", "task-clock") == pytest.approx(measured.told["used"], rel=0.05)
    assert measured.count("short", "task-clock") <= measured.regions["short"]["total_ns"] * 1.01


def test_task_clock_never_exceeds_elapsed_time(measure):
    for name, region in measure("short_parents").regions.items():
        rounding = region["calls"] + 1
        assert region["counters"]["task-clock"] <= region["total_ns"] + rounding, name


def test_reopening_a_counter_is_charged_to_no_region(each_user, module_work):
    program = Program(module_work, Path(__file__).parent / "programs/regions.c", "-DSLOW_MAPPINGS")
    measured = Measured(each_user, program, "reopens", events="task-clock,page-faults")
    assert measured.told["reopened"] > 0
    parent, heavy = measured.counts("parent", "heavy", event="task-clock")
    assert parent - heavy < 50e6


@pytest.mark.parametrize("first", ["inside", "thread", "process"])
def test_a_vfork_child_is_counted(measure, first):
    measured = measure("vforks", first)
    assert measured.count("child") == pytest.approx(1000, abs=3)
    assert measured.count("parent after") == pytest.approx(55, abs=3)
    assert measured.counts("child burns", "parent after", event="task-clock") == \
        [pytest.approx(30e6, rel=0.2), pytest.approx(20e6, rel=0.2)]


def test_what_a_vfork_child_cannot_count_is_unknown(each_user, regions):
    calls = regions.breakpoint("inside")
    measured = Measured(each_user, regions, "vforks", "inside", events=f"page-faults,{calls}")
    assert measured.count("child", calls) is None and measured.count("child") >= 1000
    assert ["a child of vfork" in line for line in measured.warnings] == [True]


@pytest.mark.counts_faults
def test_braces_are_accepted_round_software_events(work, regions):
    measured = Measured(work, regions, "faults", events="{faults,minor-faults}:u,cs")
    assert measured.counts("once", event="faults") == measured.counts("once", event="minor-faults")
    assert measured.count("once", "faults") == 1234


@pytest.mark.counts_faults
def test_a_thread_changes_between_ring_and_system_call_with_the_same_counts(each_user, regions):
    measured = Measured(each_user, regions, "phases", events="task-clock,page-faults,cs")
    assert measured.told == {"first": 1, "heavy": 2, "light": 1, "outside": 2}, "descriptors"
    assert measured.counts("heavy", "light", "around light") == \
        [3 * MANY_PAGES, 3 * MANY_CALLS, 3 * MANY_CALLS]
    assert measured.counts("mixed after heavy", "mixed after light", "mixed after outside") == \
        [measured.count("mixed first")] * 3
    assert measured.warnings == []


def test_switches_are_exact_in_long_calls(each_user, regions):
    measured = Measured(each_user, regions, "switches", events="task-clock,page-faults,cs")
    told = measured.told
    assert told["least"] <= measured.count("switches", "cs") <= told["most"]


def test_switches_are_exact_in_calls_that_each_sleep_once(each_user, regions):
    measured = Measured(each_user, regions, "short_sleeps")
    told = measured.told
    assert told["least"] <= measured.count("sleeps", "context-switches") <= told["most"]


@pytest.mark.parametrize("scenario, events, is_stated", [
    ("switches", None, True), ("switches", "none", False), ("calls", None, False)])
def test_the_table_states_what_a_switch_costs_where_that_matters(work, regions, scenario, events,
                                                                 is_stated):
    table = Measured(work, regions, scenario, events=events).table
    assert ("to each context switch." in " ".join(table.split())) == is_stated


def test_enabling_an_event_is_no_switch(each_user, regions):
    """One can pass for a switch if the CPU was taken away just then, until the next look at
    getrusage."""
    measured = Measured(each_user, regions, "enables_events")
    assert measured.count("enables", "context-switches") <= measured.told["most"] + 64


@pytest.mark.counts_faults
def test_a_program_that_closes_our_descriptors_loses_no_count(each_user, regions):
    calls = regions.breakpoint("inside")
    measured = Measured(each_user, regions, "closes_descriptors", events=f"page-faults,{calls}")
    assert measured.count("heavy") == 2 * MANY_PAGES and measured.count("calls", calls) == 10
    assert measured.count("across") == 22
    assert measured.warnings == []


@pytest.mark.counts_faults
def test_parent_and_child_count_apart(each_user, regions):
    measured = Measured(each_user, regions, "forks", events="task-clock,page-faults,cs")
    assert measured.counts("parent", "child", "parent again") == [MANY_PAGES, 77, MANY_PAGES]


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


@pytest.mark.counts_faults
def test_threads_leave_the_program_most_of_its_descriptors(each_user, regions):
    measured = Measured(each_user, regions, "crowd", 12, MANY_PAGES, events="page-faults",
                        preexec_fn=limit(resource.RLIMIT_NOFILE, 32))
    assert measured.told == {"descriptors": 8, "left": 0}
    assert measured.count("member") == 12 * 2 * MANY_PAGES and measured.warnings == []


@pytest.mark.counts_faults
def test_threads_past_the_locked_memory_fall_back(work, regions):
    # The allowance is shared by all of a user's processes, so this leaves nobody's to other tests.
    work = work.as_normal_user("daemon")
    kilobytes = int(Path("/proc/sys/kernel/perf_event_mlock_kb").read_text()) * os.cpu_count()
    threads = kilobytes * 1024 // mmap.PAGESIZE // 3 + 10
    measured = Measured(work, regions, "crowd", threads, 9, "locks nothing",
                        events="task-clock,page-faults,cs")
    assert measured.count("member") == threads * 2 * 9 and measured.told["left"] == 0
    assert ["getrusage" in line and "ulimit -l" in line for line in measured.warnings] == [True]


@pytest.mark.sanitizable
def test_a_breakpoint_counts_as_under_perf_stat(each_user, regions):
    need("perf", "linux-perf")
    inside, outside = regions.breakpoint("inside"), regions.breakpoint("outside")
    measured = Measured(each_user, regions, "calls", events=f"{inside},{outside},faults,cpu-clock")
    each_user.run(each_user.perfregion, "stat", "-x,", "-o", "stat.csv", "-e", inside, "--",
                  regions.path(), "calls")
    total = int((each_user / "stat.csv").read_text().splitlines()[-1].split(",")[0])
    assert measured.counts("outer", "inner", event=inside) == [total, 1400] and total == 2100
    assert measured.count("outer", outside) == 0


def test_a_breakpoint_too_many_is_null_and_named(each_user, regions):
    address = regions.breakpoint("inside").split(":")[1]
    names = [f"mem:{address[:2]}{'0' * zeros}{address[2:]}:xu" for zeros in range(16)]
    measured = Measured(each_user, regions, "calls", events=",".join(names))
    counts = [measured.count("outer", name) for name in names]
    assert counts[0] == 2100 and set(counts) == {2100, None}
    assert ["no breakpoint or counter left" in line for line in measured.warnings] == [True]


def test_migrations_are_true_or_null_never_zero(each_user, regions, unprivileged, two_cpus):
    measured = Measured(each_user, regions, "migrations", events="cpu-migrations:u")
    count = measured.count("moves", "cpu-migrations:u")
    if unprivileged:
        assert count is None and measured.events["cpu-migrations:u"]["status"] == "forbidden"
        assert "sysctl kernel.perf_event_paranoid=1" in measured.table
    else:
        assert 19 <= count <= 21


@pytest.mark.counts_faults
def test_an_event_the_machine_lacks_is_null_and_the_rest_is_measured(each_user, regions):
    measured = Measured(each_user, regions, "faults", events="absent/event=1,name=gone/,faults")
    assert measured.regions["once"]["counters"] == {"gone": None, "faults": 1234}
    assert measured.events["gone"]["status"] == "unsupported"
    assert "no PMU named 'absent'" in measured.events["gone"]["reason"]


@pytest.mark.counts_faults
def test_under_denial_what_getrusage_lacks_is_null(work, regions, deny):
    measured = Measured(work, regions, "faults", events="page-faults:u,minor-faults", before=deny())
    assert measured.regions["once"]["counters"] == {"page-faults:u": None, "minor-faults": 1234}
    assert "seccomp" in measured.events["page-faults:u"]["reason"]


def test_a_misspelt_event_stops_the_program_from_starting(work):
    result = work.run(work.perfregion, "run", "-e", "cs,page-fualts", "echo", "ran", status=125)
    assert "did you mean 'page-faults'?" in result.stderr and result.stdout == ""


@pytest.mark.counts_faults
def test_a_misspelt_event_in_the_environment_is_null_with_a_warning(work, regions):
    work.keep_profile_in_memory()
    result = work.run(regions.path(), "faults", env={"PERFREGION_OUTPUT": "perfregion.data",
                                                     "PERFREGION_EVENTS": "cylces,faults"})
    assert result.stderr.count("did you mean 'cycles'?") == 1
    assert by_name(work.report()["regions"])["once"]["counters"] == {"cylces": None, "faults": 1234}


def test_a_sysfs_event_is_read_by_system_call(each_user, regions, unprivileged):
    need_hardware((PMUS / "msr/events/tsc").exists(), "the msr PMU")
    measured = Measured(each_user, regions, "cpu_time", events="msr/tsc/,task-clock")
    if unprivileged:
        assert "perf_event_paranoid=1" in measured.events["msr/tsc/"]["reason"]
    else:
        gigahertz = measured.count("bursts", "msr/tsc/") / measured.count("bursts", "task-clock")
        assert 0.5 < gigahertz < 20 and "shared a hardware counter" not in measured.table


def test_a_tracepoint_agrees_with_the_switch_ring(work, regions):
    need_that(work.run(*WITH_TRACEFS, "true", status=None).returncode == 0,
              "root, to mount tracefs in a namespace")
    measured = Measured(work, regions, "sleeps", events="sched:sched_switch,cs",
                        before=WITH_TRACEFS)
    assert measured.count("sleeps", "sched:sched_switch") == \
        pytest.approx(measured.count("sleeps", "cs"), abs=2)
    assert measured.count("sleeps", "cs") >= 100


@pytest.fixture
def hardware(work):
    probe = work.run(need("perf", "linux-perf"), "stat", "-x,", "-e", "instructions:u", "true")
    need_hardware(any(line[:1].isdigit() and line[0] != "0" for line in probe.stderr.splitlines()),
                  "hardware counters")


def test_real_counters_count_a_loop(each_user, regions, hardware):
    measured = Measured(each_user, regions, "instructions", events="instructions,cycles")
    assert 3e8 <= measured.count("loop", "instructions") <= 8e8
    assert measured.count("loop", "cycles") > 1e7 > measured.count("sleeps", "instructions")


def test_real_counters_that_take_turns_are_scaled(each_user, regions, hardware):
    names = ["instructions:" + "u" * length for length in range(1, 17)]
    measured = Measured(each_user, regions, "instructions", events=",".join(names))
    alone = Measured(each_user, regions, "instructions", events=names[0]).count("loop", names[0])
    counts = [measured.count("loop", name) for name in names]
    assert [count for count in counts if count] and "shared a hardware counter" in measured.table
    assert all(count is None or count == pytest.approx(alone, rel=0.5) for count in counts)

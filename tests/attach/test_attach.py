"""`run -p`, `stat -p` and `record -p` count exactly, and leave the program as they found it."""
import os
import re
import signal
from pathlib import Path

import pytest

from support.compilers import SOURCE
from support.gate import (LATE, children_of, counting, counts_in, eventually, interval_sums,
                          process_state)
from support.needs import need, need_root, need_that
from support.sampling import folded, notes
from support.service import SERVICE, Attached, Service, footprint
from support.workspace import by_name, calls_by_name

RUN = ("run", "-e", "page-faults")


def measure(work, service, *lines, words=RUN, pid=None):
    with Attached(work, pid or service.pid, *words) as launcher:
        service.do(*lines)
        return launcher.detach()


def requests(count):
    return {"request": count, "parse": 2 * count}


def stat(program, *options):
    need("perf", "linux-perf")
    return ("stat", *options, *counting(program))


def perf_counts(work):
    return counts_in((work / "counts.csv").read_text())


def assert_idle(service):
    service.do("work 1", "flag 0")
    assert sorted(footprint(service.pid)["descriptors"]) == [0, 1, 2]
    assert "memfd" not in Path(f"/proc/{service.pid}/maps").read_text()


@pytest.mark.sanitizable
def test_run_counts_exactly_twice_in_a_row(each_user, service):
    for count in (100, 7):
        launcher = measure(each_user, service, f"work {count}", "threads 3")
        report = each_user.report()
        assert calls_by_name(report) == requests(count + 3)
        assert not notes(report).keys() & {"abandoned", "still-running", "incomplete", "damaged"}
        assert [process["end"] for process in report["processes"]] == ["detached"]
        assert "request" in launcher.stderr and "service" in launcher.stderr
        assert_idle(service)


@pytest.mark.counts_faults
def test_events_filters_traces_and_samples_apply(each_user, service):
    measure(each_user, service, "work 50", words=(*RUN, "--skip", "parse", "--trace"))
    assert calls_by_name(each_user.report()) == {"request": 50}
    assert by_name(each_user.report()["regions"])["request"]["counters"] == {"page-faults": 50}
    assert each_user.count_trace_events() == 50
    measure(each_user, service, "work 5", "burn 150", words=("run", "-e", "none", "--sample"))
    assert calls_by_name(each_user.report()) == {**requests(5), "burn": 1}
    assert folded(each_user).under("burn").through("main", "burn") > 30
    assert_idle(service)


def test_allocations_are_unknown_with_the_reason(each_user, service):
    launcher = measure(each_user, service, "work 5", words=("run", "-M", "memory"))
    report = each_user.report()
    assert calls_by_name(report) == requests(5)
    assert by_name(report["regions"])["request"]["counters"]["allocations"] is None
    reason = by_name(report["events"])["allocations"]["reason"]
    assert "started without the library" in reason and reason in launcher.stderr
    assert_idle(service)


def test_waits_are_sampled_too(each_user, service):
    measure(each_user, service, "begin 1", "doze 200", "end 1", words=(*RUN, "--sample-waits"))
    assert folded(each_user).under("held").through("[blocked]") > 20


@pytest.mark.parametrize("option, traced", [("--budget=1", 0), ("--trace-above=5ms", 1),
                                            ("--trace-last=10s", 3001)])
@pytest.mark.counts_faults
def test_an_option_applies_to_one_visit_and_not_the_next(work, program, option, traced):
    with Service(work, program.path()) as service:
        measure(work, service, "burn 10", "work 1000", words=(*RUN, option))
        assert calls_by_name(work.report()) == {**requests(1000), "burn": 1}
        assert not traced or traced <= work.count_trace_events() < traced + 300
        measure(work, service, "work 1000", words=(*RUN, "--trace"))
        request = by_name(work.report()["regions"])["request"]
        assert (request["counters"], request["estimated"]) == ({"page-faults": 1000}, False)
        assert work.count_trace_events() == 3000
        service.finish()


@pytest.mark.parametrize("tool", ["run", "stat"])
def test_a_task_can_stay_suspended_from_one_visit_to_the_next(work, program, tool):
    words = RUN if tool == "run" else stat(program)
    with Service(work, program.path()) as service:
        for between in ([], ["work 1", "flag 0"]):
            measure(work, service, "suspend", words=words)
            service.do(*between)
            launcher = measure(work, service, "resume", "work 2", words=words)
            if tool == "run":
                assert calls_by_name(work.report()) == requests(3)
            else:
                assert perf_counts(work)[0] == 6 or LATE in launcher.stderr
        measure(work, service, "suspend", words=words)
        service.do("resume", "flag 0")
        service.finish()


@pytest.mark.parametrize("options", [(), ("--handshake",)], ids=["ioctl", "handshake"])
def test_stat_counts_exactly_twice_in_a_row(each_user, program, service, options):
    for count in (100, 7):
        with Attached(each_user, service.pid, *stat(program, *options)) as launcher:
            service.do(f"work {count}", "threads 3")
            held = footprint(service.pid)["descriptors"].values()
            assert ("anon_inode:[perf_event]" in held) == (not options)
            assert f"{count + 3} outermost regions ran" in launcher.detach().stderr
        assert perf_counts(each_user) == [2 * (count + 3), 0] or LATE in launcher.stderr
        assert_idle(service)
        service.do("lock")


@pytest.mark.parametrize("options", [(), ("--handshake",)], ids=["ioctl", "handshake"])
def test_stat_prints_its_last_interval_on_detaching(each_user, program, service, options):
    for count in range(1, 6):
        launcher = measure(each_user, service, f"work {count}",
                           words=stat(program, "-I", "60000", *options))
        assert interval_sums((each_user / "counts.csv").read_text()) == [2 * count, 0] or \
            LATE in launcher.stderr


def test_record_samples_only_in_regions(each_user, program, service):
    need("perf", "linux-perf")
    events = f"{program.breakpoint('inside')},{program.breakpoint('outside')}"
    measure(each_user, service, "work 20", words=("record", "-N", "-c", "1", "-e", events))
    assert each_user.run("perf", "script", "-i", "perf.data", "-F", "ip,sym").stdout.split()[1::2] \
        == ["inside"] * 40


@pytest.mark.parametrize("tool", ["run", "stat"])
def test_it_ends_after_a_time_though_no_region_ran(each_user, program, service, tool):
    words = RUN if tool == "run" else stat(program)
    result = each_user.run(each_user.perfregion, *words, "-p", service.pid, "--for", "50ms")
    assert ("No region was entered" if tool == "run" else "entered none while") in result.stderr
    assert_idle(service)


def test_calls_that_straddle_either_moment_are_left_out_or_marked(each_user, service):
    service.do("begin 2")
    measure(each_user, service, "work 1", "end 1", "begin 1")
    regions = by_name(each_user.report()["regions"])
    assert {name: (row["calls"], row["abandoned"]) for name, row in regions.items()} == \
        {"request": (1, 0), "parse": (2, 0), "held": (1, 1)}
    measure(each_user, service, "work 1", "end 2", "work 1")
    assert calls_by_name(each_user.report()) == requests(2)


@pytest.mark.sanitizable
def test_busy_threads_can_be_attached_to_again_and_again(work, program):
    def visit(words):
        with Attached(work, service.pid, *words) as launcher:
            service.do("work 1")
            launcher.detach()

    kinds = [RUN, (*RUN, "--trace", "--only", "*e*"), ("run", "--sample"), stat(program)]
    with Service(work, program.path()) as service:
        service.do("busy 4")
        sizes = [footprint(service.pid)]
        for words in kinds * 4:
            visit(words)
            eventually(lambda: len(footprint(service.pid)["descriptors"]) == 3)
            eventually(lambda: "memfd" not in Path(f"/proc/{service.pid}/maps").read_text())
            sizes.append(footprint(service.pid))
            if words is RUN:
                calls = calls_by_name(work.report())
                assert abs(calls["parse"] - 2 * calls["request"]) <= 4 * 2
        assert sizes[-1]["Threads"] == sizes[0]["Threads"]
        assert sizes[-1]["VmSize"] <= sizes[2 * len(kinds)]["VmSize"] + 512
        service.do("calm")
        service.finish()


@pytest.mark.parametrize("tool", ["run", "stat"])
@pytest.mark.parametrize("victims", ["launcher", "guardian too"])
def test_a_killed_launcher_leaves_the_program_to_the_next(each_user, program, service, tool,
                                                          victims):
    with Attached(each_user, service.pid, *(RUN if tool == "run" else stat(program))) as launcher:
        service.do("work 3")
        guardian, *perf = children_of(launcher.process.pid)
        assert os.getsid(guardian) == guardian
        if victims != "launcher":
            os.kill(guardian, signal.SIGKILL)
        launcher.process.kill()
    eventually(lambda: all(process_state(pid) in (None, "Z") for pid in (guardian, *perf)))
    if victims == "launcher":
        assert_idle(service)
    service.do("work 3")
    measure(each_user, service, "work 10")
    assert calls_by_name(each_user.report()) == requests(10)


@pytest.mark.parametrize("tool", ["run", "stat"])
@pytest.mark.parametrize("ending", ["die 9", "exec", "exit"])
def test_what_was_finished_is_kept_when_the_program_ends(work, program, tool, ending):
    with Service(work, program.path()) as service, \
            Attached(work, service.pid, *(RUN if tool == "run" else stat(program))) as launcher:
        service.do("fork 5", "work 4", "fork 5", "work 6")
        service.process.stdin.close() if ending == "exit" else service.send(ending)
        launcher.wait()
    if tool == "run":
        assert calls_by_name(work.report()) == requests(20)
    else:
        assert perf_counts(work) == [40, 0] or LATE in launcher.stderr


@pytest.mark.parametrize("words", [("run", "--trace", "--sample"), ("stat", "-e", "task-clock")])
def test_the_edges_that_attach_and_detach_need_no_more_stack_than_stated(work, words):
    stated = re.search(r"may be attached to .* (\d+) KiB", (SOURCE / "docs/safety.md").read_text())
    with Service(work, work.compile(SERVICE, "-D_GNU_SOURCE", "-Wl,-z,now")) as service:
        measure(work, service, f"stack {stated[1]}", words=words)
        service.do(f"stack {stated[1]}", "flag 0")


def test_the_program_may_close_our_descriptors(each_user, service):
    measure(each_user, service, "work 5", "close", "work 5")
    assert calls_by_name(each_user.report()) == requests(10)
    assert_idle(service)


@pytest.mark.parametrize("flags, link", [(["-static"], ["-lperfregion"]),
                                         (["-pie", "-fPIE"], ["-l:libperfregion.a"]),
                                         (["-fPIC"], ["-lperfregion"])],
                         ids=["static", "archive", "no copy relocation"])
def test_however_the_program_is_linked(work, flags, link):
    with Service(work, work.compile(SERVICE, "-D_GNU_SOURCE", *flags, link=link)) as service:
        measure(work, service, "work 3")
        assert calls_by_name(work.report()) == requests(3)
        assert_idle(service)


def test_a_program_can_opt_in_where_its_memory_is_closed(each_user, program):
    closed = {"LD_PRELOAD": each_user.compile(SOURCE / "tests/attach/programs/like_yama.c",
                                              "-D_GNU_SOURCE", "-shared", "-fPIC", link=())}
    with Service(each_user, program.path()) as service:
        refused = each_user.run(each_user.perfregion, "run", "-p", service.pid, env=closed,
                                status=125)
        assert "PERFREGION_ATTACH=1" in refused.stderr
    with Service(each_user, program.path(), env={"PERFREGION_ATTACH": 1}) as service:
        for count in (3, 4):
            before = footprint(service.pid)["descriptors"]
            with Attached(each_user, service.pid, *RUN, env=closed) as launcher:
                service.do("fork 9", f"work {count}")
                launcher.detach()
            assert calls_by_name(each_user.report()) == requests(9 + count)
            service.do("work 1")
            assert footprint(service.pid)["descriptors"] == before
            service.do("hand_over")
        service.do("close")
        measure(each_user, service, "work 5")
        assert calls_by_name(each_user.report()) == requests(5)
        service.finish()


def test_root_attaches_to_another_user_in_other_namespaces(work, program):
    need_root("to make namespaces")
    apart = ["unshare", "--pid", "--fork", "--mount-proc", "--net"]
    need_that(work.run(*apart, "true", status=None).returncode == 0, "namespaces")
    (work / "private").mkdir()
    script = f"mount -t tmpfs none private && cp {program.path()} private/app && " \
             "exec setpriv --reuid=65534 --regid=65534 --clear-groups private/app"
    with Service(work, *apart, "sh", "-c", script) as service:
        assert service.pid == 1
        pid, = children_of(service.process.pid)
        measure(work, service, "work 5", "burn 150", words=(*RUN, "--sample"), pid=pid)
        assert calls_by_name(work.report()) == {**requests(5), "burn": 1}
        assert folded(work).under("burn").through("main", "burn") > 30
        launcher = measure(work, service, "work 6", words=stat(program), pid=pid)
        assert perf_counts(work) == [12, 0] or LATE in launcher.stderr
        service.finish()

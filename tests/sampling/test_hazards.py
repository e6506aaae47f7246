"""Sampling harms no program, and says what it could not sample."""
import os
import signal
import subprocess

import pytest

from support.sampling import CUT, MODES, build, build_library, denial, folded, notes, sample
from support.workspace import by_name


@pytest.fixture
def normal_user(work):
    """Not nobody: the tests that run meanwhile share nobody's allowance of locked memory."""
    return work.as_normal_user("bin")


@pytest.fixture
def sampled_neighbour(normal_user):
    """Another program of that user, which holds some of the allowance."""
    command = (normal_user.perfregion, "run", "--sample", "-o", "neighbour.data",
               build(normal_user, "lifetime.c"), "wait")
    with normal_user.start(*command, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "waiting\n"
        yield
        process.communicate()


def limited(option, value):
    return ("sh", "-c", f'ulimit {option} {value} && exec "$@"', "sh")


def check_64_threads(work, mode, sampled):
    output = sample(work, build(work, "threads.c"), 64, 15, 64, mode=mode,
                    wrapper=limited("-l", 8192)).stdout
    cpu_ms = sum(int(line.split()[1]) for line in output.splitlines()[:-1]) / 1e6
    report = work.report()
    assert "unsampled-threads" not in notes(report)
    assert len(report["threads"]) == 64
    assert all(thread["regions"][0]["samples"] > 0 for thread in report["threads"])
    assert report["regions"][0]["samples"] == sampled(cpu_ms, rel=0.15)
    assert folded(work).share("run", "threaded_work") > 0.95


@pytest.mark.parametrize("mode", MODES)
def test_64_threads_at_once(each_user, mode, sampled):
    check_64_threads(each_user, mode, sampled)


@pytest.mark.parametrize("mode", MODES)
def test_64_threads_beside_a_sampled_program(normal_user, sampled_neighbour, mode, sampled):
    check_64_threads(normal_user, mode, sampled)


def test_a_new_thread_does_not_wait_for_the_disk(each_user):
    sample(each_user, build(each_user, "slow_disk.c", "-rdynamic"), mode="environment", timeout=20)
    assert by_name(each_user.report()["regions"])["late"]["samples"] >= 40


def test_threads_beyond_both_memory_and_descriptors_are_named(normal_user):
    count = 40 + 8 * os.cpu_count()
    sample(normal_user, build(normal_user, "threads.c"), count, 2, count,
           wrapper=(*limited("-l", 256), *limited("-n", 64)))
    report = normal_user.report()
    unsampled = [thread for thread in report["threads"] if thread["regions"][0]["samples"] is None]
    assert report["regions"][0]["calls"] == count > len(unsampled) > 0
    assert f"{len(unsampled)} of {count} threads" in notes(report)["unsampled-threads"]
    assert "ulimit -l" in notes(report)["unsampled-threads"]


@pytest.mark.parametrize("mode, count", [("run", 10000), ("environment", 1000)])
def test_many_short_threads(work, mode, count):
    nobody = work.as_normal_user("nobody")
    output = sample(nobody, build(nobody, "threads.c"), count, 0, 4, mode=mode,
                    wrapper=limited("-n", 256), timeout=600).stdout
    report = nobody.report()
    assert report["regions"][0]["calls"] == count
    assert "unsampled-threads" not in notes(report)
    assert int(output.split()[-1]) < 200, "mappings have piled up"


@pytest.mark.sanitizable
@pytest.mark.parametrize("mode", MODES)
def test_threads_that_throw_load_and_allocate(work, mode):
    build_library(work, "first")
    # Under ThreadSanitizer, the thread that stores samples cannot keep up with a higher rate.
    assert sample(work, build(work, "busy_runtime.cc"), mode=mode, hz=250).stdout == "done\n"
    stacks = folded(work)
    for function in ("keep_throwing", "keep_loading", "keep_allocating"):
        assert stacks.through(function) > 100
    assert stacks.share(CUT) < 0.05


@pytest.mark.parametrize("mode", MODES)
def test_fork_inside_a_region(each_user, mode, sampled):
    sample(each_user, build(each_user, "lifetime.c"), "fork", mode=mode)
    stacks = folded(each_user)
    for function, ms in (("before", 300), ("in_child", 400), ("after", 300)):
        assert stacks.through(function) == sampled(ms)
    assert stacks.share("main") > 0.95
    assert len({thread["pid"] for thread in each_user.report()["threads"]}) == 2


@pytest.mark.parametrize("ending, status", [
    ("crash", 128 + signal.SIGSEGV), ("kill", 128 + signal.SIGKILL), ("_exit", 0), ("exec", 0)])
def test_sudden_end_under_run(each_user, ending, status, sampled):
    sample(each_user, build(each_user, "lifetime.c"), ending, status=status)
    stacks = folded(each_user)
    assert stacks.through("main", "before") == sampled(300) == stacks.total()


@pytest.mark.sanitizable
@pytest.mark.parametrize("mode", MODES)
def test_threads_come_and_go(work, mode):
    sample(work, build(work, "threads.c"), 12, 10, 3, mode=mode)
    assert folded(work).through("threaded_work") > 80


@pytest.mark.parametrize("mode", MODES)
def test_process_ends_with_its_last_thread(work, mode, sampled):
    result = sample(work, build(work, "lifetime.c"), "pthread_exit", mode=mode)
    assert result.stdout == "last thread\n"
    assert folded(work).through("outlive_main", "in_child") == sampled(200)


@pytest.mark.parametrize("mode", MODES)
def test_program_reuses_our_descriptors_numbers(work, mode, sampled):
    sample(work, build(work, "lifetime.c"), "dup2", mode=mode)
    assert (work / "own-file").read_bytes() == b""
    assert folded(work).through("after") == sampled(150)


def test_run_gives_the_program_no_thread_or_low_descriptor(work):
    program = build(work, "lifetime.c")
    assert sample(work, program, "holds").stdout == work.run(program, "holds").stdout


def test_samples_lost_to_a_stalled_launcher_are_counted(each_user, sampled):
    sample(each_user, build(each_user, "lifetime.c"), "stall")
    report = each_user.report()
    assert report["lost"]["samples"] > 450
    assert report["regions"][0]["samples"] + report["lost"]["samples"] == sampled(1350)
    assert f"{report['lost']['samples']} samples were lost" in notes(report)["lost-samples"]


def test_edges_lost_to_a_stalled_launcher_mislabel_nothing(work):
    sample(work, build(work, "alternate.c"), 2000, "stall")
    assert work.report()["lost"]["samples"] > 0
    assert folded(work).share("other_work") < 0.02


@pytest.mark.parametrize("mode", MODES)
def test_perf_event_open_denied(each_user, mode):
    result = sample(each_user, build(each_user, "named.c"), 5, "region", mode=mode,
                    wrapper=denial(each_user))
    assert "seccomp" in result.stderr
    report = each_user.report()
    region = by_name(report["regions"])["region"]
    assert (region["calls"], region["samples"]) == (1, None)
    assert "seccomp" in notes(report)["unsampled-threads"]
    assert "no-samples" not in notes(report)


def test_file_size_limit_with_no_launcher(work):
    result = sample(work, build(work, "lifetime.c"), mode="environment", wrapper=limited("-f", 64))
    assert result.stderr.count("cannot write samples to") == 1
    assert "sample-shortfall" in notes(work.report())

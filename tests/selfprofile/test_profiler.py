"""The in-process profiler, its Google Benchmark header, and their examples."""
from xml.etree import ElementTree

import pytest

from support.compilers import SOURCE
from support.sampling import (Stacks, build, check_xml, denial, folded, pprof, pprof_tags,
                              protoc_decode, sample)

LIBRARY = ("-lperfregion-profile",)
FORBIDDEN, BAD_SCOPE, OTHER = 3, 6, 10


def use(work, way, *flags, wrapper=()):
    return work.run(*wrapper, build(work, "self_profile.c", *flags, link=LIBRARY), way).stdout


def frames(path):
    """Each frame's name with its samples and its height on the page."""
    return {group.find("{*}title").text.split("\n")[0]:
            (int(group.get("data-at").split()[1]), float(group.find("{*}rect").get("y")))
            for group in ElementTree.parse(path).iterfind(".//{*}g[@class='fg-frame']")}


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def test_all_threads_are_sampled(each_user, sampled):
    assert use(each_user, "threads") == ""
    assert files_under(each_user / "out") == {"deep/flamegraph.svg", "deep/profile.pb"}
    check_xml(each_user, "out/deep/flamegraph.svg")
    protoc_decode(each_user, "out/deep/profile.pb")
    assert pprof_tags(each_user, "out/deep/profile.pb")["thread"] == \
        {"early": sampled(600), "late": sampled(450), "self_profile": sampled(300)}
    graph = frames(each_user / "out/deep/flamegraph.svg")
    assert graph["already_running"][0] == sampled(600)
    assert graph["already_running"][1] < graph["all"][1]


def test_options(work, sampled):
    assert use(work, "options", "-DSAMPLE_PERIOD_MS=4") == ""
    assert files_under(work / "out") == {"flamegraph.svg", "stacks.folded"}
    stacks = Stacks.parse((work / "out/stacks.folded").read_text())
    assert stacks.through("with_options", "compare") == sampled(75, unit_ns=4 * 10**6)
    svg = ElementTree.parse(work / "out/flamegraph.svg").getroot()
    assert svg.get("width") == "800"
    assert svg.find("{*}text[@class='fg-title']").text == "A <title> & more"
    graph = frames(work / "out/flamegraph.svg")
    assert graph["compare"][1] > graph["all"][1]


def test_profilers_own_start_is_left_out(each_user):
    for _ in range(5):  # it shows only if the thread is on a CPU that has its ring already
        assert use(each_user, "dense") == ""
        stacks = Stacks.parse((each_user / "out/stacks.folded").read_text())
        assert stacks.through("on_main_thread") > 0
        assert stacks.through("attach_to_all") == stacks.through("mappings_snapshot") == 0


def test_repeating_leaks_nothing(each_user):
    rounds = [list(map(int, line.split())) for line in use(each_user, "repeat").splitlines()]
    descriptors, mappings, heap = zip(*rounds)
    assert len(rounds) == 8
    assert len(set(descriptors)) == len(set(mappings)) == 1
    assert heap[-1] - heap[3] < 32768  # malloc's caches still fill


@pytest.mark.sanitizable
@pytest.mark.parametrize("way", ["threads", "options", "misuse"])
def test_runs_cleanly(work, way):
    result = work.run(build(work, "self_profile.c", link=LIBRARY), way)
    assert result.stderr == ""
    assert (work / "out").exists() == (way != "misuse")


def test_misuse_is_explained(work):
    assert use(work, "misuse").splitlines() == [
        f"start: {OTHER} a frequency of 1000000 is above the highest, 100000",
        f"start: {OTHER} outputs has a bit that is no perfregion_output",
        f"start: {OTHER} a width of 5 is not between 600 and 100000",
        f"stop: {OTHER} there is no profiler to stop",
        f"stop: {OTHER} cannot make the directory /dev/null/out: Not a directory"]


def test_denied(work):
    lines = use(work, "options", wrapper=denial(work)).splitlines()
    assert lines[0].startswith(f"start: {FORBIDDEN} cannot sample: a seccomp filter")


def test_forked_child_is_left_out(work, sampled):
    assert use(work, "fork").startswith(f"stop: {BAD_SCOPE} ")
    graph = frames(work / "out/flamegraph.svg")
    assert graph["on_main_thread"][0] == sampled(150)
    assert "started_later" not in graph


def test_what_short_threads_lose_is_said(work):
    assert use(work, "short") == ""
    assert "Samples cover only" in (work / "out/flamegraph.svg").read_text()


def test_running_profiler_does_not_keep_the_process_alive(work):
    assert use(work, "never") == "main ends\n"


def test_words_example(work):
    sample(work, work.compile(SOURCE / "examples/words.cc"))
    assert {frames[0] for frames in folded(work)} == {"split", "count", "rank"}


def test_example(work):
    work.run(work.compile(SOURCE / "examples/profiler.c", link=LIBRARY))
    assert "qsort" in pprof(work, "-top", "profiles/sort/profile.pb")
    assert "main" in frames(work / "profiles/sort/flamegraph.svg")


@pytest.mark.parametrize("source, libraries", [("profiler.c", ()),
                                               ("benchmark.cc", ("-lbenchmark",))])
def test_off_needs_no_library(work, source, libraries):
    program = work.compile(SOURCE / "examples" / source, "-DPERFREGION_OFF", "-O0", "-Wall",
                           "-Wextra", "-Werror", link=libraries)
    work.run(program, "--benchmark_min_time=0.001")
    assert not (work / "profiles").exists()


def test_each_benchmark_has_its_own_directory(work):
    program = work.compile(SOURCE / "examples/benchmark.cc", "-std=c++11", "-Wall", "-Wextra",
                           "-pedantic", "-Werror", link=(*LIBRARY, "-lbenchmark"))
    result = work.run(program, "--benchmark_min_time=0.03", "--benchmark_repetitions=2")
    assert "BM_map_median" in result.stdout
    names = ["BM_sort/1000", "BM_sort/100000", "BM_map"]
    assert files_under(work / "profiles") == \
        {f"{name}/{file}" for name in names for file in ("flamegraph.svg", "profile.pb")}
    for name in names:
        graph = frames(work / "profiles" / name / "flamegraph.svg")
        assert {"BM_sort", "BM_map"} & set(graph) == {name.split("/")[0]}

    refusal = work.run(program, "--benchmark_enable_random_interleaving=true", status=1)
    assert "interleaving" in refusal.stderr


def test_benchmarks_names_cannot_leave_the_root(work):
    work.run(build(work, "odd_benchmarks.cc", "-O0", link=(*LIBRARY, "-lbenchmark")),
             "--benchmark_min_time=0.001")
    assert files_under(work / "root") == {
        "_./_./up/profile.pb", "a_b_/profile.pb", "a_b_-2/profile.pb", "x" * 200 + "/profile.pb"}

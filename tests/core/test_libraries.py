"""Regions in unloaded libraries, in the allocator, and under several copies of the runtime."""
from pathlib import Path

import pytest

from support.scenarios import ALL_MODES, Outcome, Program

PROGRAMS = Path(__file__).parent / "programs"
LINKING = {"shared": ["-lperfregion"], "static": ["-l:libperfregion.a", "-Wl,--exclude-libs,ALL"]}
pytestmark = pytest.mark.parametrize("mode", ALL_MODES)


@pytest.fixture(scope="module", params=LINKING)
def libraries(request, module_work):
    return [module_work.compile(PROGRAMS / "library.c", "-shared", "-fPIC",
                                f'-DLIBRARY_NAME="{name}"', output=f"{name}-{request.param}.so",
                                link=LINKING[request.param]) for name in "ab"]


@pytest.fixture(scope="module")
def host(module_work):
    # The linker drops the runtime from it, unless it traces itself.
    return Program(module_work, PROGRAMS / "host.c", "-Wl,--as-needed")


def test_a_library_at_anothers_address_has_its_own_names(each_user, host, libraries, mode):
    first, second = libraries
    stays = "static" in first.name and mode != "in-process"  # it holds the leading copy
    Outcome(each_user, mode, host, "loads_in_turn", first, second, first, second).expect(
        {"a": 2, "b": 2, "a unloading": 1 if stays else 2, "b unloading": 2}, inside=4)


def test_copies_of_the_runtime_act_as_one(each_user, host, libraries, mode):
    outcome = Outcome(each_user, mode, host, "nests_libraries", *libraries).expect(
        {"a": 1, "b": 1, "a unloading": 1, "b unloading": 1}, inside=2)
    if outcome.report:
        assert sorted(len(node["path"]) for node in outcome.report["tree"]) == [1, 1, 1, 2]


def test_a_region_inside_the_allocators_lock(each_user, program, mode):
    # libstdc++ allocates in its constructor.
    allocator = program("own_malloc.c", "-Wl,--no-as-needed", "-lstdc++")
    outcome = Outcome(each_user, mode, allocator, "allocates")
    assert (outcome.result.stdout, outcome.warnings) == ("done\n", [])
    if outcome.report:
        assert [node["calls"] for node in outcome.report["tree"] if len(node["path"]) == 2] == [200]
    elif mode == "in-process":
        assert outcome.traced_calls()["allocate"] == 200
    else:
        assert outcome.perf_counts() == [200, 0]

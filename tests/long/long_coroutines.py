"""A real coroutine library works as before with every function of it a region."""
from pathlib import Path

import pytest

from support.needs import need

ECHO = Path(__file__).parent / "programs/echo.cc"
BOOST = Path("/usr/include/boost")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_asio(work, compiler, level):
    need(BOOST / "asio.hpp", "libboost-dev")
    (work / "boost").symlink_to(BOOST)  # functions= passes over system headers
    work = work.as_normal_user("nobody")
    program = work.compile(ECHO, "-std=c++20", level, "-g0", "-w", "-I.",
                           "-fplugin-arg-perfregion-functions=*", compiler=compiler)
    expected = f"sum {20 * 50 * 49}, failures 20\n"
    assert work.run(program).stdout == expected
    assert work.run(work.perfregion, "run", program, timeout=600).stdout == expected

    report = work.report()
    regions = {row["name"]: row for row in report["regions"] if "::" not in row["name"]}
    assert {name: regions[name]["calls"]
            for name in ("serve", "ask", "linger", "receive", "transmit")} == {
        "serve": 20, "ask": 20, "linger": 1, "receive": 2020, "transmit": 2000}
    assert regions["linger"]["suspended_ns"] > regions["linger"]["total_ns"] / 2
    assert sum(row["name"].startswith("boost::asio::") for row in report["regions"]) > 300
    assert not any(row["abandoned"] for row in report["regions"])
    assert [note for note in report["notes"] if note["kind"] == "overlapping"] == []

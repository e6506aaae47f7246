"""The job in docs/ci.md, run on a small project with a pull request."""
import re
import textwrap

import pytest

from support.compilers import BUILD, SOURCE
from support.needs import need

PAGE = (SOURCE / "docs/ci.md").read_text()
STEPS = {name: textwrap.dedent(script) for name, script in
         re.findall(r"- name: (.*)\n(?:.*: [^|].*\n)* +run: \|\n((?: {10}.*\n)+)", PAGE)}
PROJECT = """cmake_minimum_required(VERSION 3.20)
project(bench C)
find_package(perfregion REQUIRED)
add_executable(bench bench.c)
target_link_libraries(bench PRIVATE perfregion::instrument)
"""
PROGRAM = """#include <perfregion/perfregion.h>
int main(void) {
    for (int call = 0; call < %d; call++) {
        PERFREGION_SCOPE("work");
        for (volatile int step = 0; step < 20000; step++)
            continue;
    }
}
"""


def test_the_job_installs_perfregion_as_the_manual_does():
    """tests/install runs those commands."""
    manual = (SOURCE / "docs/install.md").read_text()
    _, packages, *commands = STEPS["Install perfregion"].replace("\\\n", "").splitlines()
    assert len(commands) == 4 and all(command in manual for command in commands)
    assert [name for name in packages.split('-plugin-dev"')[1].split()
            if name not in manual + "valgrind"] == []


@pytest.fixture(scope="module")
def run_step(module_work):
    """In a checkout whose last commit makes three times the calls."""
    work, checkout = module_work, module_work / "checkout"
    work.run("cmake", "--install", BUILD, "--prefix", work / "installed")
    checkout.mkdir()
    (checkout / "CMakeLists.txt").write_text(PROJECT)
    git = (need("git"), "-c", "user.name=A", "-c", "user.email=a@example.com")
    work.run(*git, "init", cwd=checkout)
    for calls in (10, 30):
        (checkout / "bench.c").write_text(PROGRAM % calls)
        work.run(*git, "add", ".", cwd=checkout)
        work.run(*git, "commit", "-m", calls, cwd=checkout)

    def run(name, status=0):
        summary = work / "summary.md"
        summary.write_text("")
        work.run("bash", "-ec", STEPS[name], cwd=checkout, status=status,
                 env={"CMAKE_PREFIX_PATH": work / "installed", "GITHUB_STEP_SUMMARY": summary})
        return summary.read_text()

    run("Build both sides")
    return run


def test_the_job_fails_a_regression_and_passes_an_improvement(module_work, run_step):
    summary = run_step("Compare", status=1)
    assert "**Verdict:** Failed." in summary and "| calls per run | 10 | 30 |" in summary
    need("valgrind")
    assert "work: per-run rose by 200%" in run_step("Count instructions", status=1)
    base, head = (module_work / f"build-{side}/bench" for side in ("base", "head"))
    spare = module_work / "spare"
    for source, target in ((base, spare), (head, base), (spare, head)):
        source.rename(target)
    assert "| calls per run | 30 | 10 |" in run_step("Compare")

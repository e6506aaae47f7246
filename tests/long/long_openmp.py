"""Real OpenMP code, with every function a region, passes its own checks."""
import os
import re
from pathlib import Path

from plugin.corpus import plugin_arguments, served
from support.needs import need
from support.openmp import openmp_flags

PROGRAMS = Path(__file__).parent / "programs"
EIGEN = Path("/usr/include/eigen3")
GCC_SOURCE = Path("/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz")
EVERYTHING = plugin_arguments("functions=*")
TEAM = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive"}
# LIBGOMP_STRIDE=1 runs all of libgomp's tests.
STRIDE = int(os.environ.get("LIBGOMP_STRIDE", "6"))


def test_eigen(work, compiler):
    need(EIGEN, "libeigen3-dev")
    program = work.compile(PROGRAMS / "algebra.cc", "-O1", "-g0", f"-I{EIGEN}",
                           *EVERYTHING, *openmp_flags(work, compiler), compiler=compiler)

    def measure(threads):
        result = work.run(work.perfregion, "run", "-e", "none", program, timeout=600,
                          env={**TEAM, "OMP_NUM_THREADS": threads})
        assert result.stdout == "product 1\nsolution 1\niteration 1\n"
        report = work.report()
        names = {region["id"]: region["name"] for region in report["regions"]}
        return report, sorted((names[node["path"][0]], node["calls"])
                              for node in report["tree"] if len(node["path"]) == 1)

    (_, roots_alone), (report, roots) = measure(1), measure(2)
    assert roots == roots_alone, "only main and the initialisers of statics"
    assert len(report["regions"]) > 500
    assert not any(region["abandoned"] for region in report["regions"])
    main, = (region for region in report["regions"] if region["name"] == "main")
    assert main["threads"] == 2


def test_libgomps_own_tests(work):
    """Those that need no special options. Each aborts if it finds a fault."""
    gcc = served("gcc-12")
    work.run("tar", "-xf", need(GCC_SOURCE, "gcc-12-source"), "--strip-components=3", "--wildcards",
             "*/libgomp/testsuite/libgomp.c*", timeout=600)
    sources = [path for path in sorted(work.path.glob("libgomp.c*/*.[cC]"))
               if not re.search(r"\{ dg-(?!do run \})|#include \"", path.read_text("latin-1"))]
    sources.remove(work / "libgomp.c/pr104783.c")  # GCC 12 miscompiles it with no plugin too
    assert len(sources) > 400
    for source in sources[::STRIDE]:
        program = work.compile(source, "-w", "-g0", "-fopenmp", "-fchecking",
                               f"-fplugin={work.plugin}", *EVERYTHING, output="test",
                               link=["-lperfregion", "-lm"],
                               driver=gcc.cc if source.suffix == ".c" else gcc.cxx)
        settings = {**TEAM, "PERFREGION_OUTPUT": source.stem, "PERFREGION_EVENTS": "none"}
        assert "perfregion" not in work.run(program, env=settings).stderr, source.name

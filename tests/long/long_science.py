"""On a real Fortran code and a real MPI code, the results are those of the plain build, and the
times are within 5% of other clocks in the same run."""
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.debian import fetch_source
from support.mpi import hydra, open_mpi
from support.needs import need
from support.outside import plugin_flags
from support.workspace import by_name

PROGRAMS = Path(__file__).parent / "programs"


def assert_times_agree(ours_ns, theirs_seconds):
    print({name: round(ours_ns[name] / 1e9 / seconds, 4)
           for name, seconds in theirs_seconds.items()})
    assert {name: ours_ns[name] / 1e9 for name in theirs_seconds} == \
        pytest.approx(theirs_seconds, rel=0.05)


@pytest.fixture(scope="module")
def lbfgsb(module_work):
    """L-BFGS-B's first example, made large, and printing the solver's own timers of CPU time."""
    need(Path("/usr/share/doc/liblapack-dev"), "liblapack-dev")
    source = fetch_source(module_work, "lbfgsb")
    driver = (source / "driver1.f90").read_text()
    (source / "large.f90").write_text(
        driver.replace("n = 25, m = 5, iprint = 1", "n = 500000, m = 5, iprint = 0")
        .replace("end program", "write (0, *) 'timers', dsave(7), dsave(8)\nend program"))
    return [source / name for name in ("large.f90", "lbfgsb.f", "timer.f")]


@pytest.mark.parametrize("arguments, options", [
    (["functions=*", "exclude=timer"], []), (["probes"], ["--probe", "*"]),
    (["calls=cauchy,formk,cmprlb,subsm"], [])], ids=["functions", "probes", "calls"])
def test_fortran(work, lbfgsb, arguments, options):
    def results(output):
        return [line for line in output.splitlines() if "time" not in line]

    flags, link = [*lbfgsb[1:], "-fno-inline"], ["-llapack", "-lblas"]
    plain = work.compile(lbfgsb[0], *flags, driver=need("gfortran"), output="plain", link=link)
    marked = work.compile(lbfgsb[0], *flags, *plugin_flags(work, *arguments), driver="gfortran",
                          link=["-lperfregion", *link])
    measured, expected = work.run(work.perfregion, "run", *options, marked), work.run(plain).stdout
    assert "CONVERGENCE" in expected and results(measured.stdout) == results(expected)
    cpu = {name: region["counters"]["task-clock"]
           for name, region in by_name(work.report()["regions"]).items()}
    cauchy, subspace = map(float, re.search(r"timers +(\S+) +(\S+)", measured.stderr).groups())
    assert_times_agree({"cauchy": cpu["cauchy"],
                        "subspace": cpu["formk"] + cpu["cmprlb"] + cpu["subsm"]},
                       {"cauchy": cauchy, "subspace": subspace})


def build_hypre(work, mpicc):
    """Makes ./plain and ./marked of its driver for structured grids, with timed_mpi.c in both."""
    source = fetch_source(work, "hypre") / "src"
    (work / "HYPRE_config.h").write_text("".join(
        f"#define HYPRE_{name}\n" for name in (
            "HAVE_MPI 1", "MAXDIM 3", "FMANGLE 0", "FMANGLE_BLAS 0", "FMANGLE_LAPACK 0",
            "USING_HOST_MEMORY 1", "USING_HYPRE_BLAS 1", "USING_HYPRE_LAPACK 1",
            'RELEASE_VERSION ""', "RELEASE_NUMBER 0")))
    folders = [source / name for name in ("utilities", "multivector", "krylov", "struct_mv",
                                          "struct_ls", "blas", "lapack")]
    flags = ["-O1", "-w", "-DHAVE_CONFIG_H", "-DHYPRE_TIMING", "-I.",
             *(f"-I{folder}" for folder in (source, *folders))]
    library = [path for folder in folders for path in folder.glob("*.c")
               if not re.match("F90|par_|csr_|seq_|backup", path.name)]
    marks = plugin_flags(work, "calls=MPI_*", "functions=HYPRE_StructPFMGSolve")

    def compile_one(path, *more):
        output = f"{'marked' if more else path.parent.name}-{path.stem}.o"
        work.run(mpicc, *(flag for flag in flags if path.stem in ("struct", "timing")
                          or flag != "-DHYPRE_TIMING"), *more, "-c", path, "-o", output)
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        work.run("ar", "rcs", "libhypre.a", *pool.map(compile_one, library))
    common = [compile_one(path) for path in (source / "test/struct.c", PROGRAMS / "timed_mpi.c")]
    marked = [compile_one(source / name, *marks)
              for name in ("utilities/mpistubs.c", "struct_ls/HYPRE_struct_pfmg.c")]
    lib = work.prefix / "lib"
    work.run(mpicc, *common, "libhypre.a", "-lm", "-o", "plain")
    work.run(mpicc, *common, *marked, "libhypre.a", "-lm", "-o", "marked", f"-L{lib}",
             f"-Wl,-rpath,{lib}", "-lperfregion")


@pytest.mark.parametrize("mpi, launch", [("openmpi", open_mpi), ("mpich", hydra)])
def test_mpi(work, mpi, launch):
    build_hypre(work, need(f"mpicc.{mpi}", f"lib{mpi}-dev"))
    job = ["-solver", 1, "-n", 100, 100, 100, "-P", 2, 1, 1, "-tol", "1e-14"]
    expected = work.run(*launch(2), "./plain", *job).stdout
    output = work.run(*launch(2), work.perfregion, "run", "./marked", *job).stdout
    results = r"^(?:Iterations|Final Relative Residual Norm) = .*"
    assert len(re.findall(results, expected, re.M)) == 2
    assert re.findall(results, output, re.M) == re.findall(results, expected, re.M)

    report = work.report()
    regions = by_name(report["regions"])
    wrapped = re.findall(r"^wrapped (\w+) (\d+) (\S+)$", output, re.M)
    names = {name for name, _, _ in wrapped}
    assert len(wrapped) == 2 * len(names) > 0
    assert {name: regions[name]["calls"] for name in names} == \
        {name: sum(int(calls) for each, calls, _ in wrapped if each == name) for name in names}
    solve = "HYPRE_StructPFMGSolve"
    assert_times_agree(
        {"MPI": sum(regions[name]["net_ns"] for name in names), solve: regions[solve]["max_ns"]},
        {"MPI": sum(float(seconds) for _, _, seconds in wrapped),
         solve: float(re.search(r"PFMG Solve:\s+wall clock time = (\S+)", output)[1])})

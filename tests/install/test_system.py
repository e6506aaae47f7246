"""After a system-wide install, the literal -fplugin=perfregion.so works with no variable set."""
import re

from install.user import assert_measured, copy_project, needed_libraries
from support.compilers import BUILD, default_compiler
from support.needs import need


def assert_usable(machine):
    project = copy_project(machine.work)
    machine.hide_the_checkout()
    compilers = list(filter(None, map(default_compiler, ("gcc", "clang"))))
    assert compilers, "this build has no plugin"
    for compiler in compilers:
        machine.run(compiler.cc, "-O2", "-fplugin=perfregion.so", project / "app.c", "-lperfregion",
                    "-fplugin-arg-perfregion-exclude=nothing", "-o", "app")
        assert_measured(machine.run, "perfregion", "./app")
    machine.run("pkg-config", "--exists", "perfregion-profile")
    machine.run("cmake", "-S", project, "-B", "build", "-DFROM=package", "-DLANGUAGES=C",
                f"-DCMAKE_C_COMPILER={compilers[0].cc}")
    machine.run("cmake", "--build", "build")
    assert_measured(machine.run, "perfregion", "build/app")


def test_usr_local(machine):
    machine.run("cmake", "--install", BUILD, "--prefix", "/usr/local")
    machine.run("ldconfig")
    assert_usable(machine)


def owners_of_needed_libraries(work, tree):
    binaries = [path for path in tree.rglob("*")
                if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    needed = set().union(*(needed_libraries(work, binary) for binary in binaries))
    foreign = [f"*/lib/*-linux-gnu*/{library}" for library in needed if "perfregion" not in library]
    return set(re.findall(r"^([^:]+):", work.run("dpkg-query", "--search", *foreign).stdout, re.M))


def test_deb(machine):
    work = machine.work
    need("dpkg-shlibdeps", "dpkg-dev")
    need("file")
    packed = work.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", "packed", timeout=900)
    assert "warning" not in (packed.stdout + packed.stderr).lower()
    deb, = (work / "packed").glob("perfregion_*.deb")

    work.run("dpkg-deb", "--extract", deb, "tree")
    shlibs = work.run("dpkg-deb", "--info", deb, "shlibs").stdout.splitlines()
    assert {"{}.so.{}".format(*line.split()) for line in shlibs} == \
        {path.name for path in work.path.glob("tree/usr/lib/*.so.[0-9]")}
    depends = work.run("dpkg-deb", "--field", deb, "Depends").stdout
    assert {entry.split()[0] for entry in depends.split(",")} == \
        owners_of_needed_libraries(work, work / "tree")

    machine.run("dpkg", "--no-triggers", "--install", deb)
    assert_usable(machine)
    machine.run("dpkg", "--no-triggers", "--purge", "perfregion")
    assert machine.run("find", work / "changes/usr", "-name", "*perfregion*").stdout == ""

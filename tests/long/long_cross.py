"""Projects that are cross-compiled with a CMake toolchain file."""
from install.user import assert_measured_on_aarch64, build_project
from support.compilers import SOURCE
from support.cross import cross_compiler, toolchain_file


def test_find_package_under_a_toolchain_file(work, compiler):
    toolchain = toolchain_file(work, cross_compiler(compiler.family))
    work.run("cmake", "-S", SOURCE, "-B", "arm", toolchain, "-DPERFREGION_TOOLS=OFF",
             "-DBUILD_TESTING=OFF")
    work.run("cmake", "--build", "arm", "-j2", timeout=900)
    work.run("cmake", "--install", "arm", "--prefix", work / "prefix")
    build_project(work, toolchain, "-DFROM=package", f"-DCMAKE_PREFIX_PATH={work / 'prefix'}",
                  "-DLANGUAGES=CXX", target="app")
    assert_measured_on_aarch64(work, "build/app")


def test_add_subdirectory_under_a_toolchain_file(work):
    build_project(work, toolchain_file(work, cross_compiler("gcc")), "-DFROM=subdirectory",
                  f"-DLOCATION={SOURCE}", "-DLANGUAGES=C")
    assert_measured_on_aarch64(work, "build/app")

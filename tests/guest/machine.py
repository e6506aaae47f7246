"""Debian's arm64 kernel under QEMU, whose PMU counts instructions exactly. It has no network."""
import base64
import io
import os
import re
import shutil
import tarfile
from pathlib import Path

from support.compilers import BUILD, SOURCE
from support.cross import AARCH64, cross_compiler, toolchain_file
from support.needs import need, need_that
from support.workspace import Workspace

HERE = Path(__file__).parent
KERNEL = Path("/usr/lib/debian-installer/images/12/arm64/text/debian-installer/arm64/linux")
PACKAGES = Path(os.environ.get("PERFREGION_TEST_ARM64_ROOT", "/opt/perfregion-arm64"))
LIBRARIES = [PACKAGES / f"usr/lib/{AARCH64}", PACKAGES / f"lib/{AARCH64}"]


def build_product(work):
    """Beside the build under test, so that a second run compiles only what has changed."""
    build = BUILD / "guest"
    if not (build / "CMakeCache.txt").exists():
        build.mkdir(exist_ok=True)
        toolchain = toolchain_file(Workspace(build, work.prefix), cross_compiler("gcc"))
        work.run("cmake", "-S", SOURCE, "-B", build, toolchain, f"-DCMAKE_SYSROOT={PACKAGES}",
                 "-DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER", "-DPERFREGION_COMPILERS=none",
                 "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O2",
                 f"-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link={':'.join(map(str, LIBRARIES))}",
                 "-DPERFREGION_WERROR=ON", "-DBUILD_TESTING=OFF")
    work.run("cmake", "--build", build, "-j2", "--target", "perfregion", "perfregion_command",
             timeout=1000)
    return build


def compile_programs(work, directory, compilers, *flags):
    """`compilers` has the command of each family."""
    directory.mkdir()
    shutil.copy(HERE / "scenarios.sh", directory)
    for family, source, name in (("gcc", HERE / "programs/pmu.c", "pmu-gcc"),
                                 ("clang", HERE / "programs/pmu.c", "pmu-clang"),
                                 ("gcc", HERE.parent / "counters/programs/regions.c", "regions")):
        work.run(*compilers[family], f"-fplugin={work.plugin}", "-O2", "-g", "-D_GNU_SOURCE",
                 "-pthread", f"-I{work.prefix}/include", f"-I{HERE.parent}/support", source, "-o",
                 directory / name, "-Wl,-z,now", *flags, "-lperfregion")


def add_libraries(work, program, directory):
    for name in re.findall(r"NEEDED.*\[(.*)\]", work.run("readelf", "-d", program).stdout):
        found = [place / name for place in LIBRARIES if (place / name).exists()]
        if found and not (directory / name).exists():
            shutil.copy(found[0], directory / name)
            add_libraries(work, found[0], directory)


def make_root(work):
    root, build = work / "root", build_product(work)
    for directory in ("bin", "lib", "perfregion/bin"):
        (root / directory).mkdir(parents=True)
    shutil.copy(HERE / "init.sh", root / "init")
    shutil.copy(PACKAGES / "bin/busybox", root / "bin")
    shutil.copy(PACKAGES / "usr/bin/perf", root / "bin")
    shutil.copy(build / "bin/perfregion", root / "perfregion/bin")
    shutil.copy(build / "lib/libperfregion.so.1", root / "lib")
    for program in ("bin/perf", "perfregion/bin/perfregion"):
        add_libraries(work, root / program, root / "lib")
    compilers = {"gcc": [cross_compiler("gcc").cc],
                 "clang": [cross_compiler("clang").cc, f"--target={AARCH64}"]}
    compile_programs(work, root / "programs", compilers, f"-L{build}/lib")
    return root


def boot(work):
    """Runs init.sh, and returns the directory of its results. With a second CPU they would vary."""
    qemu = need("qemu-system-aarch64", "qemu-system-arm")
    need(KERNEL, "debian-installer-12-netboot-arm64")
    need_that((PACKAGES / "usr/bin/perf").exists(), "what tests/guest/unpack_root.sh unpacks")
    work.run("sh", "-c", f"find . | {need('cpio')} -o -H newc -R 0:0 >../initrd",
             cwd=make_root(work))
    console = work.run(qemu, "-M", "virt", "-cpu", "cortex-a57", "-m", "1024", "-icount",
                       "shift=0,sleep=off", "-nic", "none", "-nographic", "-no-reboot", "-kernel",
                       KERNEL, "-initrd", "initrd", "-append", "console=ttyAMA0 quiet panic=-1",
                       timeout=900).stdout
    assert console.count("RESULTS") == 2, console
    archive = base64.b64decode(console.split("RESULTS")[1])
    tarfile.open(fileobj=io.BytesIO(archive)).extractall(work / "results")
    return work / "results"

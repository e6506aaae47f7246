"""The last release, built from this checkout's history."""
import fcntl

from support.compilers import BUILD, SOURCE
from support.needs import need, need_that

COMMIT = "7a6fe7d"


def build_released(work, build_type="Debug", compilers="none"):
    """Returns its build tree, which has bin, lib and include. It is built once for each type."""
    home = BUILD / f"released-{COMMIT}-{build_type}"
    source, tree = home / "source", home / "build"
    source.mkdir(parents=True, exist_ok=True)
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (source / "CMakeLists.txt").exists():
            export = work.run(need("git"), "-C", SOURCE, "archive", "-o", home / "source.tar",
                              COMMIT, status=None)
            need_that(export.returncode == 0, f"commit {COMMIT} (run git fetch --unshallow)")
            work.run("tar", "-C", source, "-xf", home / "source.tar")
        work.run("cmake", "-S", source, "-B", tree, f"-DCMAKE_BUILD_TYPE={build_type}",
                 f"-DPERFREGION_COMPILERS={compilers}", "-DBUILD_TESTING=OFF")
        work.run("cmake", "--build", tree, timeout=900)
    return tree

"""Building OpenMP programs with any of the compilers."""
from pathlib import Path

from support.needs import need


def openmp_flags(work, compiler):
    """Debian's libomp-N-dev packages exclude each other, so every Clang uses the one installed."""
    link = work / "libomp.so"
    if compiler.family == "clang" and not link.exists():
        runtime = work.run("cc", "-print-file-name=libomp.so.5").stdout.strip()
        link.symlink_to(need(Path(runtime), "libomp-dev"))
    return ["-fopenmp", f"-L{work.path}"]

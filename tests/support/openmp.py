"""Building OpenMP programs with any of the compilers."""
from pathlib import Path

from support.needs import need


def openmp_flags(work, compiler):
    """Debian's libomp-N-dev packages exclude each other, so every Clang uses the one installed."""
    link = work / "libomp.so"
    if compiler.family == "clang" and not link.exists():
        runtime = work.run("cc", "-print-file-name=libomp.so.5").stdout.strip()
        # Clang 19 calls this after a dynamic loop. It does nothing, but older libraries lack it.
        work.run("cc", "-x", "c", "-c", "-", "-o", "deinit.o", as_user=False,
                 input="void __kmpc_dispatch_deinit(void *location, int thread) {}")
        link.write_text(f'INPUT("{work / "deinit.o"}" "{need(Path(runtime), "libomp-dev")}")')
    return ["-fopenmp", f"-L{work.path}"]

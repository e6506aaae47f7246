"""Building for aarch64 on another machine, and running the result under qemu-user."""
from support.compilers import CROSS_COMPILERS, default_compiler
from support.needs import need, need_that

AARCH64 = "aarch64-linux-gnu"


def cross_compiler(family):
    need(f"{AARCH64}-g++", f"g++-{AARCH64}")  # Clang uses its libraries and its linker
    gcc = next((compiler for compiler in CROSS_COMPILERS if compiler.cross == AARCH64), None)
    return need_that(gcc if family == "gcc" else default_compiler(family),
                     f"a plugin for {family} on {AARCH64}")


def emulator():
    """Not qemu's -L, under which a path walked from / ends up among the target's libraries."""
    lib = f"/usr/{AARCH64}/lib"
    return [need("qemu-aarch64", "qemu-user"), f"{lib}/ld-linux-aarch64.so.1",
            "--library-path", lib]


def toolchain_file(work, compiler):
    """The option for cmake. Only Clang heeds the two targets."""
    (work / "aarch64.cmake").write_text(f"""
        set(CMAKE_SYSTEM_NAME Linux)
        set(CMAKE_SYSTEM_PROCESSOR aarch64)
        set(CMAKE_C_COMPILER {compiler.cc})
        set(CMAKE_CXX_COMPILER {compiler.cxx})
        set(CMAKE_C_COMPILER_TARGET {AARCH64})
        set(CMAKE_CXX_COMPILER_TARGET {AARCH64})
        """)
    return f"-DCMAKE_TOOLCHAIN_FILE={work / 'aarch64.cmake'}"

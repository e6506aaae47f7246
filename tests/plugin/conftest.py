"""To run these tests for one compiler: pytest plugin plugin-gcc plugin-clang -k gcc-12"""
import subprocess

import pytest

from plugin.corpus import EVERY_COMPILER, PROGRAMS, Toolchain, served
from support.compilers import SOURCE


@pytest.fixture(scope="session")
def recorder(tmp_path_factory):
    """Built apart and without LTO, so that no compiler under test can see into it."""
    path = tmp_path_factory.mktemp("recorder") / "recorder.o"
    subprocess.run(["cc", "-O1", "-fPIC", "-D_GNU_SOURCE", f"-I{SOURCE}/runtime/include", "-c",
                    PROGRAMS / "recorder.c", "-o", path], check=True)
    return path


@pytest.fixture
def toolchain(request, work, recorder):
    return Toolchain(served(request.param), work, recorder)


@pytest.fixture(params=EVERY_COMPILER)
def each_toolchain(request, work, recorder):
    return Toolchain(served(request.param), work, recorder)


@pytest.fixture
def default_toolchain(compiler, work, recorder):
    return Toolchain(compiler, work, recorder)


@pytest.fixture(params=["c", "c++"])
def language(request):
    return request.param

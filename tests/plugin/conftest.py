"""To run these tests for one compiler: pytest plugin plugin-gcc plugin-clang -k gcc-12"""
import pytest

from plugin.corpus import EVERY_COMPILER, Toolchain, build_recorder, served


@pytest.fixture(scope="session")
def recorder(tmp_path_factory):
    return build_recorder("cc", tmp_path_factory.mktemp("recorder"))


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

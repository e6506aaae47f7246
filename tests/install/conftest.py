import subprocess

import pytest

from install.machine import Machine
from support.compilers import BUILD
from support.needs import need


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """An installed tree that has since been moved."""
    directory = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", directory / "before"], check=True,
                   stdout=subprocess.DEVNULL)
    return (directory / "before").rename(directory / "moved here")


@pytest.fixture
def machine(work):
    """A private copy of the machine's files, which is thrown away afterwards."""
    need("nsenter", "util-linux")
    with Machine(work) as private:
        yield private

import pytest

from support.scenarios import Program
from support.service import SERVICE, Service


@pytest.fixture(scope="module")
def program(module_work):
    return Program(module_work, SERVICE)


@pytest.fixture
def service(each_user, program):
    """One that was started with no variable set, and that must come to no harm."""
    with Service(each_user, program.path()) as running:
        yield running
        if running.process.poll() is None:
            running.finish()

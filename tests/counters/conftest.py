import errno
import os
from pathlib import Path

import pytest

from support.needs import need_hardware

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="module")
def deny(module_work):
    """deny() before a command makes perf_event_open fail in it, as in a container."""
    path = module_work.compile(PROGRAMS / "deny.c", link=())
    return lambda cause=errno.EPERM: [path, cause]


@pytest.fixture
def unprivileged(each_user):
    """Whether each_user is kept from counting the kernel."""
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    return paranoid >= 2 and bool(each_user.account or os.geteuid())


@pytest.fixture
def two_cpus():
    need_hardware(len(os.sched_getaffinity(0)) >= 2, "two CPUs")

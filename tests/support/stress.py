"""One seeded run of the stress program, checked against the model that it prints."""
import json
import os
import random
import signal
import time
from pathlib import Path

from support.gate import children_of
from support.scenarios import Outcome

SOURCE = Path(__file__).resolve().parents[1] / "core/programs/stress.cc"


def check_against_model(work, program, mode, seed, rounds=300):
    outcome = Outcome(work, mode, program, "stress", seed, rounds)
    printed = outcome.result.stdout
    model = json.loads(printed.splitlines()[0])
    regions = model["regions"].items()
    assert all(calls > 0 for _, (calls, _) in regions)
    outcome.expect({name: calls for name, (calls, _) in regions}, model["inside"],
                   abandoned={name: left for name, (_, left) in regions if left}, stdout=printed)


def find_perf(launcher, deadline):
    """perf's pid, once it has started the program; None if the launcher ends first."""
    while launcher.poll() is None and time.monotonic() < deadline:
        for child in children_of(launcher.pid):
            if children_of(child):
                return child
        time.sleep(0.002)
    return None


def check_survives_perfs_death(work, program, mode, seed, rounds=2000):
    """The program waits at a FIFO, so that the moment of death falls within its work."""
    expected = work.run(program.path(), "stress", seed, rounds).stdout
    os.mkfifo(work / "start")
    command = [work.perfregion, "stat", *["--handshake"] * (mode == "handshake"), "-e",
               "task-clock", "--", "sh", "-c", 'read go <start; "$0" "$@"; echo status $?',
               program.path(), "stress", seed, rounds]
    with work.start(*command) as launcher:
        try:
            perf = find_perf(launcher, time.monotonic() + 60)
            assert perf, launcher.stderr.read()
            handle = os.pidfd_open(perf)
            (work / "start").write_text("go\n")
            time.sleep(random.Random(seed).uniform(0, 0.02))
            signal.pidfd_send_signal(handle, signal.SIGKILL)
            os.close(handle)
            stdout, _ = launcher.communicate(timeout=120)
        finally:
            if launcher.returncode is None:
                os.killpg(launcher.pid, signal.SIGKILL)
    (work / "start").unlink()
    assert stdout == expected + "status 0\n"

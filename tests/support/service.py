"""attach/programs/service.c, and the launchers that attach to it."""
import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from support.compilers import SOURCE
from support.gate import descriptors_of

SERVICE = SOURCE / "tests/attach/programs/service.c"


class Running:
    """A process group that does not outlive its `with`."""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        with suppress(BrokenPipeError), self.process:
            pass


class Service(Running):
    def __init__(self, work, *command, **options):
        self.process = work.start(*command, stdin=subprocess.PIPE, **options)
        self.do("work 1")

    def send(self, line):
        print(line, file=self.process.stdin, flush=True)

    def do(self, *lines):
        for line in lines:
            self.send(line)
            answer = self.process.stdout.readline()
            assert answer, f"{line}: {self.process.stderr.read()} {self.process.wait()}"
            self.pid = int(answer)

    def finish(self):
        """It has been harmed in no way that it can tell, and has printed nothing."""
        assert (*self.process.communicate(timeout=60), self.process.returncode) == ("", "", 0)


def footprint(pid):
    """Descriptors, threads, and the kilobytes that are mapped."""
    status = Path(f"/proc/{pid}/status").read_text()
    return {"descriptors": descriptors_of(pid),
            **{name: int(re.search(rf"{name}:\s*(\d+)", status)[1])
               for name in ("Threads", "VmSize")}}


class Attached(Running):
    """`perfregion WORDS -p PID`, once it has said that it is attached."""

    def __init__(self, work, pid, *words, **options):
        self.process = work.start(work.perfregion, *words, "-p", pid, **options)
        self.stderr = ""
        while "perfregion: attached to process" not in self.stderr:
            line = self.process.stderr.readline()
            assert line, self.stderr
            self.stderr += line

    def wait(self, status=0):
        self.stderr += self.process.stderr.read()
        assert self.process.wait(60) == status, self.stderr
        return self

    def detach(self):
        self.process.send_signal(signal.SIGINT)
        return self.wait()

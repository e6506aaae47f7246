"""Runs perfregion on a pseudo-terminal."""
import fcntl
import os
import struct
import termios
import tty
from contextlib import contextmanager, suppress


@contextmanager
def terminal(columns=100, keys=""):
    """Yields a descriptor for a child, and a function that reads all that the child writes."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    os.write(ours, keys.encode())

    def read_all():
        os.close(theirs)
        chunks = []
        with suppress(OSError):  # a terminal that nobody holds gives EIO
            while chunk := os.read(ours, 65536):
                chunks.append(chunk)
        return b"".join(chunks).decode()

    try:
        yield theirs, read_all
    finally:
        os.close(ours)


def run_on_terminal(work, *arguments, columns=100, status=0, **options):
    with terminal(columns) as (screen, read_all):
        with work.start(work.perfregion, *arguments, stdout=screen, stderr=screen,
                        **options) as process:
            text = read_all()
    assert process.returncode == status, text
    return text

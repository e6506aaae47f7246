"""Attaching again and again: to memcached under load, and a thousand times to a small program."""
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle, islice
from pathlib import Path

from support.compilers import default_compiler
from support.debian import fetch_source
from support.gate import descriptors_of, eventually
from support.needs import need, need_that
from support.scenarios import Program
from support.service import SERVICE, Attached, Running, Service, footprint
from support.workspace import calls_by_name

KINDS = [("run",), ("run", "--trace", "--skip", "do_*"), ("run", "-e", "none", "--sample"),
         ("stat", "-e", "task-clock")]


def is_idle(pid):
    return not re.search("memfd:perfregion|perf_event", Path(f"/proc/{pid}/maps").read_text()
                         + " ".join(descriptors_of(pid).values()))


def state_of(pid):
    eventually(lambda: is_idle(pid))
    status = Path(f"/proc/{pid}/status").read_text()
    return {**footprint(pid), "RssAnon": int(re.search(r"RssAnon:\s*(\d+)", status)[1]),
            "mappings": len(Path(f"/proc/{pid}/maps").read_text().splitlines())}


def assert_flat(early, late):
    assert (late["descriptors"], late["Threads"]) == (early["descriptors"], early["Threads"])
    assert late["VmSize"] <= early["VmSize"] + 512 and late["RssAnon"] <= early["RssAnon"] + 256
    assert late["mappings"] <= early["mappings"] + 8


class Memcached(Running):
    def __init__(self, work):
        need(Path("/usr/include/event.h"), "libevent-dev")
        gcc = need_that(default_compiler("gcc"), "a plugin for gcc")
        source, lib = fetch_source(work, "memcached"), work.prefix / "lib"
        work.run("./configure", "--disable-dependency-tracking", "--disable-docs", f"CC={gcc.cc}",
                 cwd=source, timeout=600)
        work.run("make", "--old-file=Makefile", "--old-file=config.h", "memcached",
                 f"LDFLAGS=-L{lib} -Wl,-rpath,{lib} -Wl,--no-as-needed -lperfregion",
                 f"CFLAGS=-O1 -g -pthread -fplugin={work.plugin} "
                 "'-fplugin-arg-perfregion-functions=process_*,do_item_*,drive_machine'",
                 cwd=source, timeout=900)
        self.path = work / "socket"
        self.process = work.start(source / "memcached", "-u", "root", "-t", "4", "-s", self.path)
        eventually(self.path.exists)

    def load(self, client, is_over):
        """Returns the number of requests, every one of which got the right answer."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(30)
            eventually(lambda: connection.connect_ex(str(self.path)) == 0)
            stream = connection.makefile("rwb")
            for number in count():
                key, value = f"{client}-{number % 50}", f"{number:016}"
                stream.write(f"set {key} 0 0 16\r\n{value}\r\nget {key}\r\n".encode())
                stream.flush()
                expected = f"STORED\r\nVALUE {key} 0 16\r\n{value}\r\nEND\r\n".encode()
                assert stream.read(len(expected)) == expected
                if is_over.wait(0.001):
                    return 2 * number


def test_memcached_is_attached_to_200_times_under_load(work):
    is_over = threading.Event()
    with Memcached(work) as server, ThreadPoolExecutor() as pool:
        pid = server.process.pid
        clients = [pool.submit(server.load, client, is_over) for client in range(4)]
        try:
            for visit, words in enumerate(islice(cycle(KINDS), 200), 1):
                with Attached(work, pid, *words) as launcher:
                    eventually(lambda: not is_idle(pid))
                    time.sleep(0.05)
                    launcher.detach()
                assert "process_update_command" in calls_by_name(work.report()) if "run" in words \
                    else "outermost regions ran" in launcher.stderr
                if visit == 20:
                    early = state_of(pid)
            assert_flat(early, state_of(pid))
        finally:
            is_over.set()
        assert all(client.result() > 1000 for client in clients)
        server.process.terminate()
        assert server.process.communicate(timeout=60)[1] == "" and server.process.returncode == 0


def test_a_thousand_visits_leave_no_trace(work):
    with Service(work, Program(work, SERVICE).path()) as service:
        service.do("busy 3")
        for visit, words in enumerate(islice(cycle(KINDS), 1000), 1):
            with Attached(work, service.pid, *words) as launcher:
                service.do("work 10", "threads 1", "fork 1")
                launcher.detach()
            if visit == 20:
                early = state_of(service.pid)
        assert_flat(early, state_of(service.pid))
        service.do("calm", "work 1", "flag 0", "lock")
        service.finish()

"""What is left when the launcher or the program is killed, and what an empty profile says."""
import signal
import time
from pathlib import Path

import pytest

from support.gate import eventually
from support.needs import need_root
from support.sampling import notes
from support.service import Attached
from support.workspace import calls_by_name

ALONE = {"PERFREGION_OUTPUT": "perfregion.data"}
CHUNK = 64 << 10


@pytest.mark.parametrize("option", ["--trace", "--sample"])
def test_a_killed_launcher_is_not_waited_for_and_leaves_nothing(each_user, server, meet, option):
    meeting, temporary = meet(each_user), each_user / "tmp"
    each_user.run("mkdir", temporary)
    with each_user.start("perfregion", "run", option, server, "work=1", "meet", "threads=100",
                         "work=900000", env={"TMPDIR": temporary}) as launcher:
        meeting.arrive()
        assert list(temporary.iterdir())
        launcher.kill()
        eventually(lambda: not list(temporary.iterdir()))
        start = time.monotonic()
        meeting.finish()
        assert time.monotonic() - start < 50  # A wait for each thread would take 500 s.
    report = each_user.report()
    assert calls_by_name(report) == {"request": 900101}
    assert report["lost"]["trace_events"] == 0


def test_damage_to_an_open_file_is_noted(work, server):
    work.run(server, "work=100", "die=9", env=ALONE, status=-9)
    file, = work.path.glob("perfregion.data/*.open")
    whole = file.read_bytes()
    assert calls_by_name(work.report()) == {"request": 100}
    assert "damaged" not in notes(work.report())
    calls = whole.index((100).to_bytes(8, "little") * 3, 2 * CHUNK)  # with outermost and returns
    cuts = [whole[:size] for size in (0, 20, CHUNK, 2 * CHUNK + 100, len(whole) - 8)]
    changes = [whole[:at] + b"\x04" + whole[at + 1:]
               for at in (CHUNK, 2 * CHUNK + 7, 2 * CHUNK + 64 + 7, calls + 7)]
    for index, damaged in enumerate(cuts + changes):
        file.write_bytes(damaged)
        report = work.report()
        assert "damaged" in notes(report), index
        assert calls_by_name(report).get("request", 0) <= 100


def test_a_kill_loses_nothing_where_files_cannot_be_mapped_safely(work, server):
    need_root("to mount a file system")
    (work / "other").mkdir()
    script = f"""
        mount -t ramfs none other
        PERFREGION_OUTPUT=other/out {server} work=100 die=9
        ls other/out >before
        perfregion report other/out >/dev/null
        cp -a other/out perfregion.data"""
    work.run("unshare", "--mount", "sh", "-c", script)
    file, = work.path.glob("perfregion.data/*.open")
    assert file.name not in (work / "before").read_text()
    assert not Path("/dev/shm", file.name).exists()
    assert calls_by_name(work.report()) == {"request": 100}


def test_each_cause_of_an_empty_profile_has_its_own_answer(work, server, meet):
    def answer():
        report = work.report()
        assert report["regions"] == []
        return " ".join(note["text"] for note in report["notes"])

    work.run("perfregion", "run", "true")
    assert "none loaded the runtime" in answer()
    work.run("perfregion", "run", server)
    assert "though it has the runtime" in answer()
    work.run("perfregion", "run", server, "die=9", status=128 + signal.SIGKILL)
    assert "died of signal 9" in answer()
    meeting = meet(work)
    with work.start("prlimit", "--fsize=0", server, "meet", "work=1"):
        work.run("perfregion", "run", "-p", meeting.arrive(), "--for", "10ms")
        assert "that perfregion was attached" in answer()
        with Attached(work, meeting.pid, "run") as launcher:
            meeting.finish()
            launcher.wait(125)
    assert "could not be measured: File too large" in answer()

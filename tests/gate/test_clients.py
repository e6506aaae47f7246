"""Programs that speak perf's protocol themselves, under the launcher."""
import shutil

import pytest

from support.compilers import SOURCE
from support.gate import LAUNCHED, counting, counts_in, perf_command


@pytest.mark.parametrize("way", [*LAUNCHED, "fd"])
@pytest.mark.parametrize("ending", ["none", "newline", "nul"])
@pytest.mark.parametrize("reading", ["bytes", "line"])
def test_every_dialect_counts_exactly(each_user, program, way, ending, reading):
    client = program("client.c")
    command = perf_command(each_user, way, "stat", *counting(client),
                           before="export PERF_CTL_ACK_FD=8")
    stderr = each_user.run(*command, client.path(), ending, reading).stderr
    assert counts_in((each_user / "counts.csv").read_text()) == [200, 0]
    assert way not in LAUNCHED or "200 outermost regions ran" in stderr


@pytest.mark.sanitizable
@pytest.mark.parametrize("way", LAUNCHED)
@pytest.mark.parametrize("script, inside", [
    ("enable in ( in ) in disable out", 3), ("( in enable in disable in ) out", 3),
    ("( enable ) in ( disable in ) out", 2), ("( disable in ) out", 1),
    ("enable enable in disable out", 1), ("ask:ping out ( ask:ping in ) out", 1)])
def test_an_enable_is_one_more_hold(play, way, script, inside):
    play(way, script).expect(inside)


@pytest.mark.parametrize("way", LAUNCHED)
@pytest.mark.parametrize("script, inside", [
    ("'ask:enable {0}' in out 'ask:disable {0}' in ( in ) in out", 2),
    ("( in 'ask:disable {0}' in ) ( in ) out", 2), ("'ask:enable {0}' meet in disable in", 1)])
def test_events_can_be_switched_by_name(play, actor, way, script, inside):
    """An `in` step is not counted while its event is off. perf remembers that in its next run."""
    name = actor.breakpoint("inside")
    play(way, script.format(name), ["-r", "2"]).expect(inside)


def test_other_commands_reach_perf(play):
    assert "task-clock" in play("ioctl", "ask:evlist", options=["-e", "task-clock"]).finish().stderr


def test_an_unknown_command_gets_no_ack_and_unread_acks_wedge_nothing(each_user):
    script = """
        echo nonsense >&7; echo ping >&7; head -c 5 <&8 >/dev/null
        timeout 0.2 head -c 1 <&8 && exit 1
        yes disable | head -n 30000 >&7"""
    each_user.run(each_user.perfregion, "stat", "-e", "task-clock", "sh", "-c", script)


@pytest.mark.parametrize("way", ["ioctl", "fd"])
@pytest.mark.parametrize("name", ["client.py", "client.sh"])
def test_the_examples_leave_their_set_up_out(work, way, name):
    example = shutil.copy(SOURCE / "examples/clients" / name, work.path)

    def faults(*command):
        assert work.run(*command, example).stdout == "sorted 200000 numbers\n"
        return int((work / "faults.csv").read_text().splitlines()[-1].split(",")[0])

    options = ["-x,", "-o", "faults.csv", "-e", "page-faults"]
    measured = faults(*perf_command(work, way, "stat", *options))
    assert 0 < measured < faults("perf", "stat", *options, "--") - 300

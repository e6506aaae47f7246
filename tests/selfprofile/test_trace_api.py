"""perfregion_trace_start, _stop and _write."""
import json
from collections import Counter
from pathlib import Path

import pytest

from support.scenarios import complete_events
from support.workspace import calls_by_name

pytestmark = pytest.mark.sanitizable


@pytest.fixture(scope="module")
def app(module_work):
    return module_work.compile(Path(__file__).parent / "programs/traces_itself.c", "-D_GNU_SOURCE",
                               link=["-lperfregion-profile", "-lperfregion"])


def names(path):
    return Counter(event["name"] for event in complete_events(path.read_text()))


def thread_names(path):
    events = json.loads(path.read_text())["traceEvents"]
    return {event["tid"]: event["args"]["name"] for event in events
            if event["name"] == "thread_name" and event["ph"] == "M"}


@pytest.mark.parametrize("launcher", [[], ["perfregion", "run", "--trace"]])
def test_each_write_has_what_finished_since_the_last(each_user, app, launcher):
    each_user.run(*launcher, app, "starts_and_stops")
    assert [names(each_user / f"{number}.json") for number in (1, 2, 3, 4)] == \
        [{"first": 2}, {"spans a write": 1}, {}, {"kept": 4}]
    assert list(thread_names(each_user / "1.json").values()) == ["named early"]
    assert not (each_user / "early.json").exists()
    if launcher:
        assert sum(calls_by_name(each_user.report()).values()) == 9
        assert each_user.count_trace_events() == 9


def test_no_event_is_lost_or_repeated_while_threads_run(each_user, app):
    each_user.run(app, "writes_while_threads_run")
    calls = Counter()
    for path in each_user.path.glob("*.json"):
        threads = Counter(event["tid"] for event in complete_events(path.read_text()))
        assert all(thread_names(path)[tid] == "twin" for tid in threads)
        calls += threads
    assert list(calls.values()) == [20000] * 4


def test_past_the_buffer_calls_are_dropped_and_counted(each_user, app):
    each_user.run(app, "overflows")
    first, second = (json.loads((each_user / name).read_text()) for name in ("1.json", "2.json"))
    kept = names(each_user / "1.json")["flood"]
    assert 0.95 * 65536 / 24 < kept <= 65536 / 24
    assert first["otherData"]["lost_trace_events"] == 10000 - kept
    assert names(each_user / "2.json") == {"trickle": 1000}
    assert second["otherData"]["lost_trace_events"] == 0

"""Names stay text in every format."""
import json
import re

import pytest

from support.profiles import FAILED, TRACED, Event, Launch, Process, write_profile

pytestmark = pytest.mark.sanitizable

# What the program said, and how a person sees it.
NAMES = {
    b'say "hi", \'you\'': 'say "hi", \'you\'',
    b"back\\slash;%s%n../": "back\\slash;%s%n../",
    b"two\nlines\r\t.": "two\\nlines\\r\\t.",
    b"</script><img src=x onerror=alert(1)>&amp;": "</script><img src=x onerror=alert(1)>&amp;",
    b"=1+1": "=1+1",
    b"\x1b[2J\x07\xc2\x9b\xe2\x80\xae": "\\x1b[2J\\x07\\u009b\\u202e",
    b"cut\xe2 \xff \xc0\xaf \xed\xa0\x80": "cut\ufffd \ufffd \ufffd\ufffd \ufffd\ufffd\ufffd",
    b"a|b `c` *d* [e](f) @g": "a|b `c` *d* [e](f) @g",
    b"__proto__": "__proto__",
}
CONTROLS = re.compile("[\0-\t\x0b-\x1f\x7f-\x9f\u202e]")
REPAIRED = {name.decode(errors="replace") for name in NAMES}


def hostile():
    """Each name as a region, file, thread, program, host, event and reason."""
    for rank, name in enumerate(NAMES):
        process = Process(program=name, host=name, rank=rank, flags=TRACED,
                          events=[Event(name), Event(b"no " + name, FAILED, reason=name)])
        thread = process.thread(name)
        region = process.region(name, file=name)
        thread.node(region, [1000], slots=[1])
        thread.call(region, 0, 1000, slots=[1])
        yield from (process, Launch(name, rank=rank))


def clean_output(report, *arguments):
    output = report.work.run(report.work.perfregion, *arguments, encoding=None, errors=None)
    assert not CONTROLS.search((output.stdout + output.stderr).decode())
    return output.stdout.decode()


def test_json(report):
    document = json.loads(clean_output(report.add(*hostile()), "report", "-f", "json"))
    assert {region["name"] for region in document["regions"]} == REPAIRED
    assert {region["sites"][0]["file"] for region in document["regions"]} == REPAIRED
    assert {thread["name"] for thread in document["threads"]} == REPAIRED
    assert document["regions"][0]["counters"].keys() > REPAIRED


def test_trace(report):
    report.add(*hostile())
    events = json.loads(clean_output(report, "report", "-f", "trace"))["traceEvents"]
    assert {event["name"] for event in events if event["ph"] == "X"} == REPAIRED
    assert {event["args"]["name"] for event in events if event["name"] == "thread_name"} == REPAIRED


def test_table(report):
    lines = clean_output(report.add(*hostile()), "report", "--by", "thread").splitlines()
    for shown in NAMES.values():
        assert any(line.startswith(shown + "  ") for line in lines)
        assert any(line.endswith(f", {shown} (tid 100)") for line in lines)


def test_csv_holds_no_formula(report):
    clean_output(report.add(*hostile()), "report", "-f", "csv", "--by", "thread")
    rows = report.csv("--by", "thread")
    for column in ("region", "file", "host", "process", "thread"):
        assert {row[column] for row in rows} == set(NAMES.values()) - {"=1+1"} | {"'=1+1"}


def test_diff(report):
    write_profile(report.work / "a|b\n", *hostile())
    arguments = "a|b\n", "a|b\n"
    assert all(shown in clean_output(report, "diff", *arguments) for shown in NAMES.values())
    document = json.loads(clean_output(report, "diff", "-f", "json", *arguments))
    assert {region["name"] for region in document["regions"]} == REPAIRED
    markdown = clean_output(report, "diff", "-f", "markdown", *arguments)
    rows = [re.sub(r"\\.", "", line) for line in markdown.splitlines() if line.startswith("|")]
    assert {row.count("|") for row in rows} == {8}
    assert not re.search(r"[<`*\[@&]", "".join(rows))


def test_html(report, page):
    report.add(*hostile()).run("-f", "html", "-o", "page.html")
    page.open(report.work / "page.html")
    assert set(page.texts("#regions .name")) == set(NAMES.values())
    assert set(page.texts("#regions th")) > set(NAMES.values())
    assert page.texts("img") == []

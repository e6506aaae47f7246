"""The README's snippets and the examples do what they say, and the docs lead somewhere."""
import json
import re
from collections import Counter

import pytest

from support.compilers import BUILD, SOURCE
from support.scenarios import complete_events
from support.session import table_rows
from support.snippets import as_if_installed

README = (SOURCE / "README.md").read_text()
PAGES = [*sorted(SOURCE.glob("*.md")), *sorted(SOURCE.glob("docs/*.md"))]


def snippet(language):
    block, = re.findall(rf"^```{language}\n(.*?)^```", README, re.M | re.S)
    return block


def test_the_readmes_commands_run_as_written(each_user):
    installed = as_if_installed(each_user.prefix)
    (each_user / "app.c").write_text(snippet("c"))
    commands = "\n".join(re.findall(r"^\$ (.*)", snippet("console"), re.M))
    table = each_user.run("sh", "-ec", commands, env=installed).stderr
    assert table_rows(table) == table_rows(snippet("console")) == \
        [("median", "1,000"), ("sort", "1,000")]

    compared = each_user.run("sh", "-ec", snippet("sh"), env=installed).stdout
    assert "Slowest calls" in compared and re.search(r"^Per call.*^median ", compared, re.M | re.S)
    assert len(complete_events((each_user / "trace.json").read_text())) == 2000
    assert "compare" in (each_user / "flame.svg").read_text()
    assert "median" in (each_user / "report.html").read_text()
    assert "compare" in each_user.run("perf", "report", "--stdio", "-i", "perf.data").stdout


def test_the_example_script_shows_the_set_up_left_out(work):
    result = work.run(SOURCE / "examples/run.sh", env={"PERFREGION_BUILD": BUILD}, timeout=900)
    assert table_rows(result.stderr) == [("median", "200"), ("sort", "200")]
    faults = re.findall(r"([\d,]+) +page-faults(?::u)? +#", result.stderr)
    in_regions, in_all = (int(count.replace(",", "")) for count in faults)
    assert in_regions < 20 < in_all


def test_the_trace_example(work):
    work.run(work.compile(SOURCE / "examples/trace.c",
                          link=["-lperfregion-profile", "-lperfregion"]))
    trace = (work / "trace.json").read_text()
    assert Counter(event["name"] for event in complete_events(trace)) == \
        {"request": 10, "reply": 10}
    assert json.loads(trace)["otherData"]["lost_trace_events"] == 0


def test_every_example_is_named_by_a_test():
    tests = "".join(path.read_text() for path in SOURCE.glob("tests/*/test_*.py"))
    script = (SOURCE / "examples/run.sh").read_text()
    examples = [path.name for path in SOURCE.glob("examples/**/*.*")]
    assert examples and [name for name in examples if name not in tests + script] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page.parent == SOURCE or f"(docs/{page.name})" in README
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"

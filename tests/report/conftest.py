import csv
import io
import json

import pytest

from support.browser import BROWSERS, open_browser
from support.profiles import write_profile


class Reporter:
    """Runs `perfregion report` on a synthetic profile."""

    def __init__(self, work):
        self.work = work
        self.directory = work / "perfregion.data"

    def add(self, *parts):
        write_profile(self.directory, *parts)
        return self

    def run(self, *arguments, **options):
        return self.work.run(self.work.perfregion, "report", *arguments, **options)

    def text(self, *arguments, **options):
        return self.run(*arguments, **options).stdout

    def json(self, *arguments):
        return self.work.report(*arguments)

    def csv(self, *arguments):
        return list(csv.DictReader(io.StringIO(self.text("-f", "csv", *arguments))))

    def trace(self, *arguments):
        return json.loads(self.text("-f", "trace", *arguments))

    def notes(self, *arguments):
        """The notes by kind, having checked that the table has each of them too."""
        notes, table = self.json(*arguments)["notes"], self.text(*arguments)
        for note in notes:
            assert f"{'Warning' if note['warning'] else 'Note'}: {note['text']}\n" in table
        return {note["kind"]: note["text"] for note in notes}

    def cells(self, *arguments):
        """The table of regions, as {name: {title: text}}."""
        titles, *lines = self.text(*arguments).split("\n\n")[1].splitlines()
        split = [[cell.strip() for cell in line.lstrip(" │├└─").split("  ") if cell]
                 for line in lines]
        return {name: dict(zip(titles.split()[1:], cells)) for name, *cells in split}


@pytest.fixture
def report(work):
    return Reporter(work)


@pytest.fixture(scope="module", params=BROWSERS)
def page(request):
    with open_browser(request.param) as opened:
        yield opened


@pytest.fixture
def show(report, page):
    def open_page(*parts):
        report.add(*parts).run("-f", "html", "-o", "page.html")
        page.open(report.work / "page.html")
    return open_page


@pytest.fixture
def narrow(page):
    page.resize(400)
    yield
    page.resize(1280)

"""Drives a page in headless Chromium, offline.

    with open_browser() as page:
        page.open(path)
        page.click("text=parse")                  # any method of Playwright's Page
        page.call("keyboard.press", "Escape")     # or of its parts
        assert page.evaluate("document.title") == "app"

A script's exception, a console error, a dialog or a request for anything fails the test.
"""
import json
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from support.needs import need, need_that

HERE = Path(__file__).parent


def need_node_package(name):
    """The path of node, or a skip if it or this package of tests/package.json is missing."""
    need_that((HERE.parent / "node_modules" / name).exists(), f"{name} (run npm install in tests)")
    return need("node", "nodejs")


class Page:
    def __init__(self, driver):
        self._driver = driver

    def call(self, method, *values):
        print(json.dumps({"method": method, "values": values}, default=str),
              file=self._driver.stdin, flush=True)
        reply = json.loads(self._driver.stdout.readline())
        assert "error" not in reply, reply["error"]
        assert not reply["problems"]
        return reply["result"]

    def __getattr__(self, method):
        return partial(self.call, method)

    def open(self, path):
        self.goto(Path(path).resolve().as_uri())

    def texts(self, selector):
        """The text of each element that matches."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")


@contextmanager
def open_browser():
    command = [need_node_package("playwright-core"), HERE / "browser.mjs", need("chromium")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as driver:
        yield Page(driver)

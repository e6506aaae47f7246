"""Drives a page in headless Chromium or Firefox, offline.

    with open_browser("chromium") as page:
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
BROWSERS = ["chromium", "firefox-esr"]


def need_node_package(name):
    """The path of node, or a skip if it or this package of tests/package.json is missing."""
    need_that((HERE.parent / "node_modules" / name).exists(), f"{name} (run npm install in tests)")
    return need("node", "nodejs")


class Page:
    def __init__(self, driver, browser):
        self._driver, self.browser = driver, browser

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

    def go(self, steps):
        """Back or Forward within the page. Playwright's goBack misses their end in Firefox."""
        self.evaluate(f"""new Promise(done => {{
          addEventListener('popstate', () => done(), {{once: true}});
          history.go({steps});
        }})""")

    def resize(self, width):
        """Returns once the page has heard of it, which is before the next frame is drawn."""
        self.setViewportSize({"width": width, "height": 800})
        self.waitForFunction(f"innerWidth === {width}")
        self.evaluate("new Promise(done => requestAnimationFrame(done))")

    def texts(self, selector):
        """The text of each element that matches."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")


@contextmanager
def open_browser(name, scheme="light"):
    command = [need_node_package("playwright-core"), HERE / "browser.mjs", name, need(name), scheme]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          encoding="utf-8") as driver:
        yield Page(driver, name)

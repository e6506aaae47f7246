"""The installed man pages cover the whole public interface."""
import re

import pytest

from support.compilers import SOURCE
from support.needs import need


def manual(installed, work, name):
    page = work.run(need("man", "man-db"), "--warnings=w", "--no-hyphenation",
                    f"--manpath={installed}/share/man", name, env={"MANWIDTH": 100})
    assert page.stderr == ""
    return page.stdout


def public_names(installed):
    """Functions and macros, leaving out those that end in `_` or in a version."""
    headers = "".join((installed / f"include/perfregion/{name}.h").read_text()
                      for name in ("perfregion", "counter", "profile", "plugin"))
    functions = re.findall(r"PERFREGION_API [^;(]*?(\w+)\(", headers)
    macros = re.findall(r"#define (\w+)[( ]", headers)
    return {name for name in functions + macros if not re.search(r"(_|_v\d)$", name)}


def test_each_function_and_macro_has_a_page(installed, work):
    names = public_names(installed)
    assert {"perfregion_begin", "perfregion_profiler_start", "PERFREGION_SCOPE"} <= names
    for name in names:
        assert name in manual(installed, work, name).split("SYNOPSIS")[1]


def test_each_kind_of_error_is_explained(installed, work):
    header = (installed / "include/perfregion/perfregion.h").read_text()
    page = manual(installed, work, "perfregion_error")
    kinds = r"PERFREGION_ERROR_\w+"
    assert set(re.findall(kinds, page)) == set(re.findall(kinds, header))


def test_each_plugin_option_is_explained(installed, work):
    options = re.findall(r'strcmp\(key, "(.*)"\)',
                         (SOURCE / "runtime/plugin/options.c").read_text())
    explained = manual(installed, work, "perfregion-plugin").split("OPTIONS")[1].split("FILES")[0]
    assert set(options) == set(re.findall(r"\n\n {7}([a-z-]+)", explained))


@pytest.mark.parametrize("command", ["run", "report", "diff", "stat", "record", "doctor"])
def test_each_option_of_the_command_is_explained(installed, work, command):
    usage = work.run(work.perfregion, command, "--help").stdout
    page = manual(installed, work, "perfregion")
    assert f"perfregion {command}" in page
    options = set(re.findall(r"--[a-z-]+", usage))
    assert options <= set(re.findall(r"--[a-z-]+", page))

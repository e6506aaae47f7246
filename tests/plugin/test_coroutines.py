"""Regions in C++20 coroutines: the hooks that the plugins emit."""
import re

from plugin.corpus import FIXTURES, LEVELS, over_the_matrix, plugin_arguments

FLAGS = ["-std=c++20", "-pthread"]


@over_the_matrix
def test_trace(toolchain, level):
    toolchain.check("coroutines.cc", "c++", *FLAGS, *LEVELS[level])


def test_selected_coroutines_with_no_use_of_a_freed_frame(default_toolchain):
    marked = re.findall(r"REGION (?:static )?\w+ (\w+)\(", (FIXTURES / "coroutines.cc").read_text())
    names = ",".join([*marked, "Server::serve", "forms::lambda"])
    default_toolchain.check("coroutines.cc", "c++", *FLAGS, "-O1", "-fsanitize=address",
                            "-DREGION=", *plugin_arguments(f"functions={names}"))

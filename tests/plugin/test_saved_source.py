"""Source as editors and people save it gives the same regions as the clean file."""
import re

import pytest

from plugin.corpus import Fixture

PRAGMA = r"(?m)^#pragma perf region(.*)$"


def without_sites(text):
    """For forms that move lines, which these cases would notice."""
    return "\n\n".join(part for part in text.split("\n\n") if not part.startswith("CASE(sites"))


FORMS = {
    "crlf-and-bom": lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs-and-comments": lambda text: re.sub(
        PRAGMA, r"\t#\tpragma\tperf /* é; { */ region\1\t// } à", text).replace("    ", "\t"),
    "continued": lambda text: re.sub(
        PRAGMA, "#pragma perf \\\\\n reg\\\\\nion /* two\n lines */ \\\\\n\\1\n\n// Apart.",
        without_sites(text)).replace("\n", "\r\n"),
    "joined-lines": lambda text: re.sub(r";\n +(?=\w)", "; ", re.sub(
        r'(?m)^#pragma perf region (".*")\n ', r" PERFREGION_STATEMENT(\1)", without_sites(text))),
}


@pytest.mark.parametrize("form", FORMS)
def test_form(each_toolchain, form, language):
    text = FORMS[form](Fixture("statements.c", each_toolchain.compiler, language).text())
    source = each_toolchain.write("my café (copy).c", language, text)
    each_toolchain.link(language, "-Wall", "-Werror", "-Wno-misleading-indentation", source)
    each_toolchain.check_cases()


def test_source_on_standard_input(each_toolchain, language):
    text = Fixture("statements.c", each_toolchain.compiler, language).text()
    each_toolchain.link(language, "-x", language, "-", "-x", "none", input=text)
    each_toolchain.check_cases()

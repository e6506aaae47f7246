"""Follows a page of the manual as a reader would."""
import re
import shutil

from support.compilers import SOURCE
from support.needs import need
from support.snippets import as_if_installed

# A reader is never quicker than a server starts its threads.
AWAIT_SERVER = 'while [ "$(ls /proc/$!/task | wc -l)" = 1 ]; do sleep 0.05; done'


def table_rows(text):
    """Each region's name and calls."""
    return re.findall(r"^[│├└─ ]*([a-z_]+)[ *!]+([\d,]+) +~?[\d.]+ [num]?s ", text, re.M)


def steps(text):
    """Each command of a page, with the output that it shows. A diff is an edit to make."""
    for language, block in re.findall(r"^```(console|sh|diff)\n(.*?)^```", text, re.M | re.S):
        if language == "console":
            yield from re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
        elif language == "sh":
            yield block, ""
        else:
            yield f"{need('patch')} -p0 --fuzz=0 <<'END'\n{block}END", ""


class Session:
    """A page's commands, run in order by one shell, beside copies of some examples."""

    def __init__(self, work, page, *examples):
        self.steps = list(steps((SOURCE / "docs" / page).read_text()))
        for name in examples:
            shutil.copy(SOURCE / "examples" / name, work.path)
        script = ["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT"]
        for number, (command, _) in enumerate(self.steps):
            script.append(f"{{ {command}\n}} >step-{number}.txt 2>&1")
            if command.startswith("./server") and command.endswith("&"):
                script.append(AWAIT_SERVER)
        result = work.run("bash", "-ec", "\n".join(script), env=as_if_installed(work.prefix),
                          status=None, timeout=300)
        self.outputs = [path.read_text() for number in range(len(self.steps))
                        if (path := work / f"step-{number}.txt").exists()]
        assert result.returncode == 0, \
            self.steps[len(self.outputs) - 1][0] + "\n" + self.outputs[-1]

    def outputs_of(self, words):
        """What the page shows and what was printed, for the first command that has these words."""
        number = next(number for number, (command, _) in enumerate(self.steps) if words in command)
        return self.steps[number][1], self.outputs[number]

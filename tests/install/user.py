"""What a user does with an installed perfregion."""
import json
import re
import shutil
from pathlib import Path

from support.cross import emulator

PROGRAMS = Path(__file__).parent / "programs"


def copy_project(work):
    shutil.copytree(PROGRAMS / "project", work / "project")
    return work / "project"


def build_project(work, *options, target="all"):
    """Configures and builds the user's project, which must give no warning. Returns the log."""
    log = ""
    for command in (["-S", copy_project(work), "-B", "build", *options],
                    ["--build", "build", "--target", target, "-j2"]):
        result = work.run("cmake", *command, timeout=900)
        assert result.stderr.replace("Cloning into 'perfregion-src'...", "") \
            .replace("Already on 'main'", "").strip() == ""
        log += result.stdout
    return log


def assert_measured(run, perfregion, app):
    """The project's app, under this perfregion command, shows all its regions."""
    assert run(perfregion, "run", "-e", "none", "--", app).stdout == "12\n"
    assert_all_regions(run, perfregion)


def assert_measured_on_aarch64(work, app):
    settings = {"PERFREGION_OUTPUT": "perfregion.data", "PERFREGION_EVENTS": "none"}
    assert work.run(*emulator(), app, env=settings).stdout == "12\n"
    assert_all_regions(work.run, work.perfregion)


def assert_all_regions(run, perfregion):
    regions = json.loads(run(perfregion, "report", "-f", "json").stdout)["regions"]
    assert {region["name"]: region["calls"] for region in regions} == \
        {"scope": 1, "loop": 1, "twice": 3}


def assert_unmeasured(work, app):
    assert work.run(app).stdout == "12\n"
    assert "perfregion" not in work.run("readelf", "--dynamic", "--syms", "--wide", app).stdout \
        .replace(str(work.path), "")


def needed_libraries(work, path):
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", work.run("readelf", "--dynamic", path).stdout))

"""Sampling a program, and reading the outputs made of its samples."""
import errno
import fcntl
import os
import subprocess
from collections import Counter
from pathlib import Path

from support.compilers import BUILD, SOURCE
from support.needs import need

PROGRAMS = SOURCE / "tests/sampling/programs"
GO_PATH = Path("/usr/share/gocode")
CUT, KERNEL = "[stack cut]", "[kernel]"
MODES = ["run", "environment"]


def build(work, source, *flags, **options):
    return work.compile(PROGRAMS / source, "-D_GNU_SOURCE", *flags, **options)


def build_library(work, name, *flags):
    """NAME.so, whose enter_library calls a function `in_NAME`."""
    return build(work, "library.c", "-shared", "-fPIC", f"-DNAME=in_{name}", *flags,
                 output=f"{name}.so", link=())


def denial(work):
    """A wrapper under which perf_event_open fails, as in a container."""
    return work.compile(SOURCE / "tests/counters/programs/deny.c", link=()), errno.EPERM


def sample(work, *command, mode="run", hz=1000, wrapper=(), env=None, **options):
    """Makes perfregion.data: under the launcher, or with only the environment set."""
    if mode == "run":
        return work.run(*wrapper, work.perfregion, "run", f"--sample={hz}", *command, env=env,
                        **options)
    settings = {"PERFREGION_OUTPUT": "perfregion.data", "PERFREGION_SAMPLE": hz, **(env or {})}
    return work.run(*wrapper, *command, env=settings, **options)


class Stacks(Counter):
    """Counts of samples by their tuple of frames, outermost first."""

    @classmethod
    def parse(cls, text):
        stacks = cls()
        for line in text.split("\n")[:-1]:
            frames, count = line.rsplit(" ", 1)
            assert tuple(frames.split(";")) not in stacks
            stacks[tuple(frames.split(";"))] = int(count)
        return stacks

    def under(self, *roots):
        return Stacks({frames[len(roots):]: count for frames, count in self.items()
                       if frames[:len(roots)] == roots})

    def through(self, *chain):
        """The samples in which these frames directly follow each other."""
        return sum(count for frames, count in self.items()
                   if any(frames[i:i + len(chain)] == chain for i in range(len(frames))))

    def share(self, *chain):
        return self.through(*chain) / self.total()


def folded(work, *arguments):
    return Stacks.parse(work.run(work.perfregion, "report", "-f", "folded", *arguments).stdout)


def notes(report):
    return {note["kind"]: note["text"] for note in report["notes"]}


def pprof_schema():
    return need(GO_PATH / "src/github.com/google/pprof/proto/profile.proto",
                "golang-github-google-pprof-dev")


def pprof(work, *arguments):
    """The output of Google's pprof, which is built once for each build directory."""
    pprof_schema()
    cache = BUILD / "pprof"
    cache.mkdir(exist_ok=True)
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (cache / "pprof").exists():
            settings = {"GO111MODULE": "off", "GOPATH": GO_PATH, "GOCACHE": cache / "objects",
                        "CGO_ENABLED": "0"}
            subprocess.run([need("go", "golang-go"), "build", "-gcflags=-N -l", "-o",
                            cache / "pprof", "github.com/google/pprof"],
                           env={**os.environ, **settings}, check=True)
    return work.run(cache / "pprof", *arguments, as_user=False).stdout


def pprof_tags(work, path):
    """For each label, the samples that have each of its values."""
    tags, values = {}, None
    for line in pprof(work, "-sample_index=samples", "-tags", path).splitlines():
        if ": Total " in line:
            values = tags.setdefault(line.split(":")[0].strip(), {})
        elif line.strip():
            values[line.split("): ", 1)[1]] = float(line.split("(")[0])
    return tags


def protoc_decode(work, path):
    """The profile as text, by pprof's own schema. Only protoc rejects bad UTF-8."""
    schema = pprof_schema()
    with open(work / path, "rb") as profile:
        result = work.run(need("protoc", "protobuf-compiler"), f"-I{schema.parent}",
                          "--decode=perftools.profiles.Profile", schema, stdin=profile)
    assert not result.stderr
    return result.stdout


def check_xml(work, path):
    assert not work.run(need("xmllint", "libxml2-utils"), "--noout", "--nonet", path).stderr

"""The compilers that the build under test has a plugin for."""
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PERFREGION_BUILD", SOURCE / "build")).resolve()


@dataclass(frozen=True)
class Compiler:
    family: str
    major: int
    cc: str
    cxx: str
    cross: str = ""  # the target of a GCC that makes code for another system

    def __str__(self):
        return f"{self.family}-{self.major}{self.cross and '-'}{self.cross}"


def _served():
    listing = BUILD / "compilers.tsv"
    rows = listing.read_text().splitlines() if listing.exists() else []
    return [Compiler(family, int(major), *rest)
            for family, major, *rest in (row.split("\t") for row in rows)]


COMPILERS = [compiler for compiler in _served() if not compiler.cross]
CROSS_COMPILERS = [compiler for compiler in _served() if compiler.cross]


def default_compiler(family):
    """What plain `gcc` or `clang` runs if that has a plugin, else any of the family, else None."""
    plain = os.path.realpath(shutil.which(family) or family)
    served = [compiler for compiler in COMPILERS if compiler.family == family]
    return min(served, key=lambda compiler: os.path.realpath(compiler.cc) != plain, default=None)

"""Runs clang-tidy on the files named, and remembers which passed. Usage: tidy.py BUILD FILE..."""
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / ".clang-tidy"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "perfregion/clang-tidy")
TIDY = ["clang-tidy-14", "--quiet", f"--config-file={CONFIG}"]
VERSION = subprocess.run([TIDY[0], "--version"], capture_output=True, check=True).stdout
# For the programs that tests and examples compile, which have no compile command.
PLAIN_FLAGS = ["-D_GNU_SOURCE", *(f"-I{ROOT / place}" for place in
                                  ("runtime", "runtime/include", "tests/support")),
               "-Wno-unknown-attributes", "-Wno-unknown-pragmas"]


def read_flags(build: Path) -> dict[Path, list[str]]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"])] = [*words[1:words.index("-o")], "-Wno-unknown-warning-option"]
    return flags


def unite(path: Path, sources: list[Path]) -> Path:
    path.write_text("".join(f'#include "{source}" // NOLINT(bugprone-suspicious-include)\n'
                            for source in sources))
    return path


def plan(build: Path, sources: list[Path]) -> dict[Path, list[str]]:
    """Reading a compiler's headers is most of the cost, so each plugin is checked as one file. The
    analyzer follows paths through included sources only if that file is called UnifiedSource."""
    known = read_flags(build)
    jobs = {}
    for plugin in ("plugin-clang", "plugin-gcc"):
        parts = [source for source in sources if ROOT / plugin in source.parents]
        if parts:
            jobs[unite(build / f"UnifiedSource-{plugin}.cc", parts)] = known[parts[0]]
        sources = [source for source in sources if source not in parts]
    for source in sources:
        jobs[source] = known.get(source, PLAIN_FLAGS + ["-std=c++20"] * (source.suffix != ".c"))
    return jobs


def receipt_for(source: Path, flags: list[str]) -> Path:
    """Named for all that the verdict depends on, wherever the checkout is."""
    text = subprocess.run(["clang-14", "-E", "-frewrite-includes", *flags, source],
                          capture_output=True).stdout or os.urandom(16)
    inputs = b"\0".join((VERSION, CONFIG.read_bytes(), shlex.join(flags).encode(), text))
    return CACHE / hashlib.sha256(inputs.replace(bytes(ROOT), b"")).hexdigest()


def passes(source: Path, flags: list[str]) -> bool:
    receipt = receipt_for(source, flags)
    if receipt.exists():
        return True
    result = subprocess.run([*TIDY, str(source), "--", *flags], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True)
    if result.returncode == 0:
        receipt.touch()
    else:
        print(result.stdout, flush=True)
    return result.returncode == 0


def main() -> int:
    build, *sources = (Path(word).resolve() for word in sys.argv[1:])
    CACHE.mkdir(parents=True, exist_ok=True)
    jobs = plan(build, sources)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return not all(list(pool.map(passes, jobs, jobs.values())))


if __name__ == "__main__":
    sys.exit(main())

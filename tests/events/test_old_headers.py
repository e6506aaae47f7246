"""The source compiles against the perf_event.h of older kernels."""
import re
from pathlib import Path

from support.compilers import SOURCE

# What Linux 5.12 and later added, of the names that we have use for.
RECENT = r"\b(build_id|inherit_thread|PERF_RECORD_MISC_MMAP_BUILD_ID|PERF_FORMAT_LOST|" \
         r"PERF_COUNT_SW_CGROUP_SWITCHES|PERF_PMU_TYPE_SHIFT|PERF_ATTR_SIZE_VER7)\b"


def test_no_name_of_a_recent_kernel_is_needed(work):
    header = Path("/usr/include/linux/perf_event.h").read_text()
    (work / "linux").mkdir()
    (work / "linux/perf_event.h").write_text(re.sub(RECENT, r"absent_\1", header))
    runtime = SOURCE / "runtime"
    sources = [path for path in runtime.rglob("*.c")
               if re.search(r"perf_event_attr|PERF_(RECORD|FORMAT|COUNT)_", path.read_text())]
    assert runtime / "events/sample_ring.c" in sources
    work.run("cc", "-fsyntax-only", "-D_GNU_SOURCE", '-DPERFREGION_VERSION=""', "-I.",
             f"-I{runtime}", f"-I{runtime}/include", *sources)

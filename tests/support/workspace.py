"""A scratch directory in which a test compiles programs and runs them as some user."""
import json
import os
import pwd
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from support.compilers import SOURCE

CXX_SUFFIXES = (".cc", ".cpp")
# Set by sanitize.sh: a program needs the sanitizers that the runtime was built with.
SANITIZER_FLAGS = os.environ.get("PERFREGION_TEST_CFLAGS", "").split()
# With only such flags, a program of the checkout comes out the same in every workspace.
NAMES_NO_FILE = re.compile(r"-([DOl]|W(?![lap],)|std=|fuse-ld=|fplugin-arg-)[^/]*"
                           r"|-(g\d|no-pie|pie|pedantic|rdynamic|shared|static|fPIC|fPIE|flto)")
_built = {}


class Workspace:
    def __init__(self, path, prefix, user=None):
        self.path = path
        self.prefix = prefix
        self.perfregion = prefix / "bin/perfregion"
        self.plugin = prefix / "lib/perfregion.so"
        self.account = pwd.getpwnam(user) if user else None
        if self.account:
            os.chown(path, self.account.pw_uid, self.account.pw_gid)

    def __truediv__(self, name):
        return self.path / name

    def as_normal_user(self, user):
        """The same directory for that account, if root runs the tests."""
        return Workspace(self.path, self.prefix, user) if os.geteuid() == 0 else self

    def keep_profile_in_memory(self):
        """With no launcher, a profile on a disk causes faults whenever it is written back."""
        self.memory = tempfile.TemporaryDirectory(prefix="perfregion-test-", dir="/dev/shm")
        if self.account:
            os.chown(self.memory.name, self.account.pw_uid, self.account.pw_gid)
        (self / "perfregion.data").symlink_to(self.memory.name)

    def environment(self, extra=None):
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("PERF", "NO_COLOR", "COLUMNS", "LC_", "LANG"))}
        return {**inherited, "HOME": str(self.path), "LC_ALL": "C.UTF-8",
                "PATH": f"{self.prefix}/bin:/usr/bin:/bin:{os.environ['PATH']}",
                **{name: str(value) for name, value in (extra or {}).items()}}

    def start(self, *command, env=None, as_user=True, **options):
        """Starts a command in a process group of its own, with its output captured."""
        if self.account and as_user:
            options.update(user=self.account.pw_uid, group=self.account.pw_gid, extra_groups=[])
        defaults = dict(cwd=self.path, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, encoding="utf-8", errors="backslashreplace",
                        start_new_session=True)
        return subprocess.Popen([str(word) for word in command], env=self.environment(env),
                                **{**defaults, **options})

    def run(self, *command, status=0, timeout=120, input=None, **options):
        """Runs a command to its end and checks its exit status, unless `status` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*command, **options) as process:
            try:
                stdout, stderr = process.communicate(input, timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        assert status in (None, process.returncode), \
            f"{' '.join(process.args)} exited with {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def compile(self, source, *flags, compiler=None, output=None, link=("-lperfregion",),
                driver=None):
        """Builds a program: under the plugin if `compiler` is given, else with `driver` or cc."""
        source = self.path / source
        output = self.path / (output or source.stem)
        if source.suffix in CXX_SUFFIXES:
            driver = compiler.cxx if compiler else driver or "c++"
        else:
            driver = compiler.cc if compiler else driver or "cc"
        lib = self.prefix / "lib"
        command = (driver, *([f"-fplugin={self.plugin}"] if compiler else []), "-O2", "-g",
                   "-pthread", f"-I{self.prefix}/include", f"-I{Path(__file__).parent}",
                   *SANITIZER_FLAGS, *flags, source,
                   *([f"-L{lib}", f"-Wl,-rpath,{lib}", *link] if link else []))
        if command in _built:
            output.unlink(missing_ok=True)
            output.write_bytes(_built[command])
            output.chmod(0o755)
            return output
        self.run(*command, "-o", output, as_user=False)
        if source.is_relative_to(SOURCE) and \
                all(NAMES_NO_FILE.fullmatch(str(flag)) for flag in (*flags, *(link or ()))):
            _built[command] = output.read_bytes()
        return output

    def report(self, *arguments):
        """The parsed output of `perfregion report -f json`."""
        return json.loads(self.run(self.perfregion, "report", "-f", "json", *arguments).stdout)

    def count_trace_events(self):
        """The calls in `perfregion report -f trace`, without holding them all."""
        script = '''set -o pipefail; perfregion report -f trace | grep -cF '"ph":"X"' '''
        return int(self.run("bash", "-c", script).stdout)


def by_name(regions):
    """A report's list of regions as a dictionary, for tests in which no name repeats."""
    named = {region["name"]: region for region in regions}
    assert len(named) == len(regions)
    return named


def calls_by_name(rows):
    """The calls of each region of a report, or of one of its runs, processes or threads."""
    return {name: region["calls"] for name, region in by_name(rows["regions"]).items()}

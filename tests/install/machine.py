"""A mount namespace in which a test can install to /usr and leave the real machine alone."""
import subprocess

from support.compilers import BUILD, SOURCE
from support.needs import need_root, need_that

SYSTEM_DIRECTORIES = ("/usr", "/etc", "/var")


class Machine:
    def __init__(self, work):
        self.work = work

    def __enter__(self):
        need_root("to install into a private mount namespace")
        # The namespace lasts until this process's input is closed.
        self.holder = self.work.start("unshare", "--mount", "--propagation=private", "sh", "-c",
                                      "echo ready; exec cat", stdin=subprocess.PIPE)
        if self.holder.stdout.readline() != "ready\n":
            need_that(False, f"a mount namespace: {self.holder.communicate()[1].strip()}")
        changes = self.work / "changes"
        changes.mkdir()
        self.run("mount", "-t", "tmpfs", "changes", changes)
        for directory in SYSTEM_DIRECTORIES:
            upper, scratch = f"{changes}{directory}", f"{changes}{directory}-scratch"
            self.run("mkdir", upper, scratch)
            self.run("mount", "-t", "overlay", "overlay", directory,
                     "-o", f"lowerdir={directory},upperdir={upper},workdir={scratch}")
        return self

    def __exit__(self, *_):
        self.holder.communicate()

    def run(self, *command, **options):
        """Runs a command as from a fresh login: no variable points at perfregion."""
        return self.work.run("nsenter", "--mount", f"--target={self.holder.pid}", "env", "-i",
                             f"--chdir={self.work.path}", "LC_ALL=C.UTF-8",
                             "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", *command,
                             **options)

    def hide_the_checkout(self):
        for directory in (BUILD, SOURCE):
            self.run("mount", "-t", "tmpfs", "hidden", directory)

"""The README's commands and the tutorial, in a Debian 12 root that has nothing installed."""
import re
import shutil
import time
from pathlib import Path

import pytest

from support.compilers import SOURCE
from support.debian import configured_mirror
from support.needs import need, need_root
from support.session import steps

README_COMMANDS = re.findall(r"^(\./\S+\.sh) +#", (SOURCE / "README.md").read_text(), re.M)
# The mounts belong to a namespace, so they are gone before the root is deleted. It is no
# chroot, in which the tests could make no namespaces of their own.
ENTER = """mount --rbind "$0" "$0" && mount -t proc proc "$0/proc" &&
    mount --rbind /sys "$0/sys" && mount --rbind /dev "$0/dev" &&
    cd "$0" && pivot_root . mnt && cd / && umount --lazy /mnt &&
    exec env -i --chdir=/root/perfregion HOME=/root PATH=/usr/sbin:/usr/bin "$@" """


def in_namespace(work, *command):
    return work.run("unshare", "--mount", "--propagation=private", *command, timeout=3600)


@pytest.fixture
def fresh_machine(work):
    """Runs a command in a copy of the checkout, on a machine of its own."""
    need_root("to install a system")
    root = work / "root"
    in_namespace(work, need("debootstrap"), "--variant=minbase", "bookworm", root,
                 configured_mirror(work))
    shutil.copy("/etc/hosts", root / "etc")
    proxies = work.run("apt-config", "dump", "Acquire::http", "Acquire::https").stdout
    (root / "etc/apt/apt.conf.d/proxies").write_text(proxies)
    for name in work.run(need("git"), "-C", SOURCE, "ls-files").stdout.splitlines():
        copy = Path(root, "root/perfregion", name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SOURCE / name, copy)
    return lambda *command: in_namespace(work, "sh", "-c", ENTER, root, *command)


def follow_tutorial_as_a_user(machine):
    page = (SOURCE / "docs/tutorial.md").read_text()
    exports = re.search(r"^    (export .*)", page, re.M)[1].replace("DIR", "/home/reader/local")
    machine("sh", "-ec", """apt-get install -y patch; useradd -m reader
        cp examples/*.c /home/reader
        cmake --install build --prefix /home/reader/local; chown -R reader /home/reader""")
    script = "\n".join(["cd", exports, *(command for command, _ in steps(page))])
    result = machine("runuser", "-u", "reader", "--", "bash", "-ec", script)
    assert "Verdict: " in result.stdout and "outermost regions ran" in result.stderr


def test_the_readmes_commands_need_nothing_installed(fresh_machine):
    example, tests = README_COMMANDS
    start = time.monotonic()
    assert "Measuring one region costs" in fresh_machine(example).stderr
    output = fresh_machine(tests).stdout
    print(f"{output}\n{example} and {tests} took {time.monotonic() - start:.0f} s")
    assert "100% tests passed" in output
    follow_tutorial_as_a_user(fresh_machine)

"""Debian 12's archive, at the mirror that this machine's apt uses."""
import re

from support.needs import need, need_that


def configured_mirror(work):
    listing = work.run(need("apt-get", "apt"), "indextargets", "--format", "$(REPO_URI)",
                       "Origin: Debian", "Codename: bookworm").stdout.split()
    return need_that(listing, "an apt that has the package lists of Debian 12")[0]


def fetch_source(work, package):
    """Unpacks it in the workspace, and leaves the machine's own package lists alone."""
    need("dpkg-source", "dpkg-dev")
    apt = work / "apt"
    (apt / "lists/partial").mkdir(parents=True, exist_ok=True)
    (apt / "sources.list").write_text(f"deb-src {configured_mirror(work)} bookworm main\n")
    options = [f"-oDir::Etc::SourceList={apt}/sources.list", "-oDir::Etc::SourceParts=/nonexistent",
               f"-oDir::State::Lists={apt}/lists", f"-oDir::Cache={apt}", "-qq"]
    work.run("apt-get", *options, "update", timeout=600)
    work.run("apt-get", *options, "source", package, timeout=600)
    source, = (path for path in work.path.glob(f"{package}-*") if path.is_dir())
    return source


def lua_sources(work):
    """The compiler's arguments for Lua's interpreter."""
    folder = fetch_source(work, "lua5.4") / "src"
    # Debian's own build writes this header.
    (folder / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "any"\n')
    return [*sorted(set(folder.glob("*.c")) - {folder / "luac.c"}), "-DLUA_USE_POSIX"]


def leveldb_sources(work):
    """Its folder, the files of its library, and the flags for them."""
    folder = fetch_source(work, "leveldb")
    files = [path for part in ("db", "table", "util") for path in folder.glob(f"{part}/*.cc")
             if not re.search("test|windows|leveldbutil", path.name)]
    return folder, sorted(files), ["-DNDEBUG", "-DLEVELDB_PLATFORM_POSIX", f"-I{folder}",
                                   f"-I{folder}/include"]

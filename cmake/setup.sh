# shellcheck shell=bash
# Sourced by the scripts that start from a fresh machine: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${PERFREGION_BUILD:-$root/build}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's equivalents of these Debian packages: $*"
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ] && ! command -v sudo >/dev/null; then
        echo "Packages are missing, and there is no sudo. As root, run:" >&2
        echo "    apt-get install ${missing[*]}" >&2
        return 1
    fi
    echo "Installing: ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    [ -n "${has_package_lists-}" ] || as_root "${apt[@]}" update
    has_package_lists=yes
    as_root "${apt[@]}" install --no-install-recommends "${missing[@]}" >/dev/null
}

# For what Debian 12 lacks. Where conda-forge is out of reach, what needs it is left out.
install_from_conda_forge() {
    local prefix=$1
    shift
    if [ ! -d "$prefix/conda-meta" ] && command -v micromamba >/dev/null; then
        as_root micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || true
    fi
}

install_nvtx() {
    install_from_conda_forge /opt/perfregion-nvtx cuda-nvtx-dev=12.9
}

major_version() {
    "$1" -dumpversion | cut -d. -f1
}

install_perf() {
    if perf --version >/dev/null 2>&1; then
        return
    elif grep -qs '^ID=ubuntu' /etc/os-release; then
        install_packages linux-tools-common "linux-tools-$(uname -r)" ||
            echo "Found no perf for kernel $(uname -r); 'perfregion run' works without it." >&2
    else
        install_packages linux-perf
    fi
}

install_gcc_headers() {
    install_packages "gcc-$(major_version "$1")-plugin-dev" libgmp-dev
}

install_clang_headers() {
    local major
    major=$(major_version "$1")
    install_packages "libclang-$major-dev" "llvm-$major-dev"
}

# Arguments are more packages.
install_build_packages() {
    install_packages gcc g++ make cmake pkg-config libdw-dev libelf-dev libiberty-dev zlib1g-dev \
        libprotobuf-c-dev protobuf-c-compiler libncurses-dev "$@"
    install_perf
    install_gcc_headers gcc
    if command -v clang >/dev/null; then
        install_clang_headers clang
    fi
}

install_test_packages() {
    install_build_packages clang lld git ccache libcmocka-dev python3-pytest libpfm4 \
        libbenchmark-dev libxml2-utils protobuf-compiler file python3-pyte
    if command -v clang >/dev/null; then
        local major
        major=$(major_version clang)
        install_packages "libclang-rt-$major-dev" "lld-$major"
    fi
}

# Arguments go to cmake. Its chatter is shown only if something fails.
build_project() {
    echo "Building in $build"
    mkdir -p "$build"
    if ! { cmake -S "$root" -B "$build" "$@" && cmake --build "$build" -j "$(nproc)"; } \
        >"$build/build.log" 2>&1; then
        cat "$build/build.log" >&2
        return 1
    fi
    grep '^-- perfregion: ' "$build/build.log" || true
}

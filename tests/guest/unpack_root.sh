#!/usr/bin/env bash
# Unpacks into a directory what the emulated guest runs, and what perfregion is built against:
# Debian's arm64 packages. It needs no privileges, and leaves the system's own packages alone.
set -euo pipefail
root=${1:-/opt/perfregion-arm64}
[ ! -e "$root/usr/bin/perf" ] || exit 0

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists,archives}/partial "$root"
: >"$state/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$state" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state")

"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y busybox-static linux-perf \
    libdw-dev libiberty-dev libprotobuf-c-dev libncurses-dev
for package in "$state"/archives/*.deb; do
    case $package in
    */linux-perf_*) last=$package ;;
    *) dpkg-deb -x "$package" "$root" ;;
    esac
done
# A link that starts at / would lead out of the directory.
find "$root" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
done
dpkg-deb -x "$last" "$root"

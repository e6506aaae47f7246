#!/usr/bin/env bash
# From a fresh machine to a measurement: installs what is missing, builds, and measures sort.c.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

install_build_packages
# shellcheck disable=SC2119
build_project

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$root/examples/sort.c" "$scratch"
cd "$scratch"
# What installing perfregion would do.
export PATH=$build/bin:$PATH LIBRARY_PATH=$build/lib
export LD_LIBRARY_PATH=$build/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

show gcc -O2 -fplugin=perfregion.so sort.c -lperfregion -o sort
show perfregion run ./sort

printf '\nNow under perf, which is on only inside the regions:\n'
if ! show perfregion stat -e task-clock,page-faults ./sort; then
    printf '\nperf cannot count here; the message above says how to allow it.\n' >&2
    exit 1
fi
printf '\nAnd plain perf, which counts the set-up as well:\n'
show perf stat -e task-clock,page-faults ./sort

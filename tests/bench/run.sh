#!/usr/bin/env bash
# Runs perfregion beside the floors and its peers, and prints the ratios. Takes a few minutes, and
# needs an otherwise idle machine. Arguments go to bench.py; see --help.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../../cmake/setup.sh"

install_test_packages
install_packages libpapi-dev libpfm4-dev uftrace libcjson-dev time duktape-dev dpkg-dev heaptrack \
    gfortran tcl-dev
install_from_conda_forge /opt/perfregion-tracy --no-deps tracy-profiler-client=0.13.1
install_nvtx
build_project -DBUILD_TESTING=ON
cd "$root/tests"
PERFREGION_BUILD=$build exec /usr/bin/python3 -B -m bench.bench "$@"

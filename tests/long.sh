#!/usr/bin/env bash
# The tests too slow for CI: whole outside code bases, long stress runs, signals and long fuzzing.
# Arguments go to pytest, as in -k stress.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"

install_test_packages
install_packages googletest duktape-dev libevent-dev dpkg-dev libboost-dev debootstrap qemu-user \
    {g++,gcc-12-plugin-dev}-aarch64-linux-gnu libeigen3-dev gcc-12-source libomp-dev ninja-build \
    csmith libcsmith-dev heaptrack prometheus valgrind tcl-dev libgmock-dev gfortran liblapack-dev \
    libopenmpi-dev libmpich-dev
build_project -DBUILD_TESTING=ON
cd "$root/tests"
PERFREGION_BUILD=$build /usr/bin/python3 -B -m pytest long/long_*.py "$@"

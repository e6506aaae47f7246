#!/usr/bin/env bash
# Installs what the tests need, builds, and runs them all. Arguments go to ctest, as in -R perf.
# Tests that need more than the default compilers skip; .ci/run installs the rest.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"

install_test_packages
build_project -DBUILD_TESTING=ON
# A job more than there are CPUs, since many tests wait.
ctest --test-dir "$build" -j $(($(nproc) + 1)) --output-on-failure --no-tests=error "$@"

#!/usr/bin/env bash
# Builds the runtime and the command under sanitizers, such as address,undefined or thread, and runs
# the unit tests and the runtime's own tests on that build. With address, it runs the fuzzers too.
set -euo pipefail
sanitizers=${1:?name the sanitizers, as for -fsanitize=}
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"

build=$build/sanitize-${sanitizers%%,*}
export PERFREGION_TEST_CFLAGS="-fsanitize=$sanitizers -fno-sanitize-recover=all"
build_project -DPERFREGION_COMPILERS=none -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_C_FLAGS="-O1 $PERFREGION_TEST_CFLAGS"
# A sanitizer's own page faults, threads and mappings would spoil the other tests' exact counts.
PYTEST_ADDOPTS="-m sanitizable" ctest --test-dir "$build" -j "$(nproc)" --output-on-failure \
    --no-tests=error -L sanitizable

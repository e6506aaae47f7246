#!/usr/bin/env bash
# Brings the build up to date and runs one file of tests, or one test of it:
#     tests/one.sh tests/gate/test_holds.py -k pause     (more arguments go to pytest)
#     tests/one.sh tests/base/test_globs.c
set -euo pipefail
test=${1:?name a file of tests, such as tests/gate/test_holds.py}
shift
# shellcheck source=cmake/setup.sh
source "$(dirname "$0")/../cmake/setup.sh"

[ -e "${test%%::*}" ] || test=$root/tests/$test
build_project -DBUILD_TESTING=ON >/dev/null
if [[ $test == *.c ]]; then
    exec "$build/tests/$(basename "$test" .c)"
fi
PERFREGION_BUILD=$build exec /usr/bin/python3 -B -m pytest "$test" "$@"

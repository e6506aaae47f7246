#!/usr/bin/env bash
# Measures one command of a shell script, with no library: perfregion stat ./client.sh
set -euo pipefail

# Returns once perf has obeyed. Does nothing if there is no perf.
tell_perf() {
    [[ -n ${PERF_CTL_FD:-} ]] || return 0
    echo "$1" >&"$PERF_CTL_FD"
    read -r -u "$PERF_ACK_FD" _
}

numbers=$(mktemp)
trap 'rm -f "$numbers"' EXIT
seq 200000 | shuf >"$numbers"

tell_perf enable
sort -n -o "$numbers" "$numbers"
tell_perf disable

echo "sorted $(wc -l <"$numbers") numbers"

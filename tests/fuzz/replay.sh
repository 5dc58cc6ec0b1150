#!/usr/bin/env bash
# Runs each fuzz target on its seeds, under ASan and UBSan. `make test-fuzz-seeds` builds the targets and runs this.
# usage: replay.sh PROGRAM...
set -euo pipefail

seeds=build/asan/fuzz-seeds
rm -rf "$seeds"
tests/fuzz/seeds.sh "$seeds"

total=0
for program; do
    inputs=("$seeds/${program##*/}"/*)
    if ! "$program" "${inputs[@]}" >"$program.log" 2>&1; then
        tail -n 60 "$program.log"
        echo "$0: $program failed on the last input that is listed above" >&2
        exit 1
    fi
    total=$((total + ${#inputs[@]}))
done
echo "fuzzers: $total seeds passed in $# targets"

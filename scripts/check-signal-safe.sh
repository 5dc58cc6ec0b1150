#!/usr/bin/env bash
# Fails if the given objects, taken together, use a symbol that is not in the list.
# usage: check-signal-safe.sh LIST OBJECT...
set -euo pipefail

list=$1
shift
merged=$(mktemp)
trap 'rm -f "$merged"' EXIT
"${LD:-ld}" -r -o "$merged" "$@"
unsafe=$("${NM:-nm}" -u "$merged" | awk 'NR == FNR { allowed[$1]; next } !($2 in allowed) { print $2 }' "$list" -)
if [ -n "$unsafe" ]; then
    echo "code for signal handlers uses what $list does not allow: ${unsafe//$'\n'/ }" >&2
    exit 1
fi

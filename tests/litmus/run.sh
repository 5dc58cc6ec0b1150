#!/usr/bin/env bash
# Checks the protocols of docs/memory-order.md against Arm's memory model, with herd7 from PATH (see scripts/herd.sh).
# Each test states a wrong outcome. That must be impossible, and must become possible when any one barrier that is marked
# "ours" is taken out. In the tests named limit_*, it must be possible: they show what the JVM does not promise.
set -euo pipefail
cd "$(dirname "$0")"

if ! command -v herd7 >/dev/null; then
    echo "$0: herd7 is not in PATH; scripts/herd.sh prints a folder that has it" >&2
    exit 1
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each line of $work/expected is a test's name and how often its wrong outcome is to be seen.
for file in *.litmus; do
    name=${file%.litmus}
    cp "$file" "$work"
    if [[ $name == limit_* ]]; then
        echo "$name Sometimes"
        continue
    fi
    echo "$name Never"
    count=$(grep -o '(\* ours \*)' "$file" | wc -l)
    for ((barrier = 1; barrier <= count; barrier++)); do
        weak=${name}_without_barrier_$barrier
        sed -zE "s/^AArch64 $name/AArch64 $weak/; s/\(\* ours \*\)/@/$barrier
            s/DMB \w+ @/NOP/; s/STLR( [^ ]+) @/STR\1/; s/LDAR( [^ ]+) @/LDR\1/; s/CAS[AL]( [^ ]+) @/CAS\1/" \
            "$file" >"$work/$weak.litmus"
        echo "$weak Sometimes"
    done
done | sort >"$work/expected"

herd7 "$work"/*.litmus | awk '$1 == "Observation" { print $2, $3 }' | sort >"$work/seen"
diff -u "$work/expected" "$work/seen"
echo "All $(wc -l <"$work/seen") litmus tests passed."

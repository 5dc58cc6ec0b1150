#!/usr/bin/env bash
# Records JVMs that are extreme in one way, and prints the figures of docs/reliability.md. Fails unless each
# profile has every tick and can be read back.
#
#   scripts/limits.sh [THREADS]    20000 by default; each takes a pid and two memory mappings
set -euo pipefail
cd "$(dirname "$0")/.."

bin=${JAVA_HOME:+$JAVA_HOME/bin/}
make -s all workloads
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

method=$(printf 'm%065534d' 0) # the longest name that a class file can hold
echo "public class LongName implements Runnable {
    public void run() { $method(); }
    void $method() { Limits.waitForever(); }
}" >"$work/LongName.java"
"${bin}javac" -cp build/java-test "$work/LongName.java"

memory_kb() {
    awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/status"
}

# The three arguments of Limits.java, and then flags for `record`.
measure() {
    local pid before_kb
    coproc exec "${bin}java" -Xms64m -Xmx64m -XX:+AlwaysPreTouch -cp "build/java-test:$work" Limits "${@:1:3}"
    pid=$!
    read -r -u "${COPROC[0]}"
    before_kb=$(memory_kb "$pid" VmRSS)
    build/wallprof record "$pid" --filter ^limit- -d 10s "${@:4}" -o "$work/a.pb.gz" -o "$work/a.html" \
        >/dev/null 2>"$work/log" || { cat "$work/log" && false; }
    echo "$*: the JVM's peak grew by $((($(memory_kb "$pid" VmHWM) - before_kb) / 1024)) MB"
    echo >&"${COPROC[1]}"
    wait "$pid"
    gunzip -c "$work/a.pb.gz" | grep -aoE 'sampler cpu: [0-9.]+% of a core|memory: [0-9]+ of [0-9]+ KB' | sed 's/^/  /'
    build/wallprof report "$work/a.pb.gz" --format collapsed -o - | awk -F';' -v due=$(($2 * 1000)) '
        {
            ticks = $NF; sub(/.* /, "", ticks); total += ticks
            if ($2 ~ /^\[(overflow|unknown|truncated)/) { kind = $2; sub(/[]:].*/, "]", kind); marked[kind] += ticks }
            if (NF - 1 > depth) depth = NF - 1
            if (length($1) - 2 > pool) pool = length($1) - 2
            for (i = 2; i < NF; i++) if (length($i) > frame) frame = length($i)
        }
        END {
            printf "  %d of %d ticks in %d stacks; deepest %d; longest pool %d, frame %d\n", total, due, NR, depth, pool, frame
            for (kind in marked) printf "  %s %.2f%%\n", kind, 100 * marked[kind] / total
            exit total != due
        }'
}

measure threads "${1:-20000}" 0
measure depth 4 20000 --depth 65536
measure depth 4 100000 --depth 65536
measure stacks 250 24 --memlimit 256m
measure stacks 100 24 --memlimit 1m
measure names 4 3000000

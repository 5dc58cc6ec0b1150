#!/bin/sh
# Measures what wallprof costs, beside no profiler and, with --peer, beside async-profiler.
# --help lists the cases; each case's class in java-test/bench/ describes its method.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
make -s -C "$root" all workloads >&2

# The quick compiler and the serial collector keep the driver off the cores that it measures.
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    -cp "$root/build/java-test" bench.Bench --agent "$root/build/libwallprof.so" \
    --command "$root/build/wallprof" "$@"

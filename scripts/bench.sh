#!/bin/sh
# Measures what wallprof costs, beside no profiler and, with --peer, beside async-profiler. Some cases add JFR.
# --help lists the cases; each case's class in java-test/bench/ describes its method.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
make -s -C "$root" all workloads >&2
# Only the case `tomcat` needs the servers' jars, and it says so if this is empty.
servers=$(make -s -C "$root" print-server-class-path 2>/dev/null) || servers=

# The quick compiler and the serial collector keep the driver off the cores that it measures.
exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC \
    -cp "$root/build/java-test" -Dbench.servers="$servers" bench.Bench --agent "$root/build/libwallprof.so" \
    --command "$root/build/wallprof" "$@"

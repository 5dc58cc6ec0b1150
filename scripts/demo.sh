#!/usr/bin/env bash
# Installs what is missing, builds, profiles one pool of java-test/Shop.java and shows the result.
set -euo pipefail
cd "$(dirname "$0")/.."

# Prints a collapsed profile as a tree of the application's methods, each with its share of the time.
show_tree() {
    awk '{
        ticks = $NF
        total += ticks
        sub(/ [0-9]+$/, "")
        count = split($0, frames, ";")
        path = frames[1]
        sum[path] += ticks
        for (i = 2; i <= count; i++) {
            if (frames[i] ~ /^(Shop\.[a-zA-Z]+$|\[)/) {
                path = path ";" frames[i]
                sum[path] += ticks
            }
        }
    }
    END {
        for (path in sum) {
            depth = split(path, frames, ";")
            printf "%s\t%6.1f%%%" 2 * depth "s%s\n", path, 100 * sum[path] / total, "", frames[depth]
        }
    }' "$1" | LC_ALL=C sort | cut -f 2
}

scripts/setup.sh
echo "Building."
make -s -j"$(nproc)" all workloads

options='filter=^orders-,interval=2ms,file=build/demo.collapsed,file=build/demo.pb.gz'
printf '\nProfiling the 4 "orders" threads of a JVM that has over 200, for 3 seconds:\n\n'
printf "  java '-agentpath:build/libwallprof.so=%s' -cp build/java-test Shop\n\n" "$options"
truth=$("${JAVA_HOME:+$JAVA_HOME/bin/}java" "-agentpath:build/libwallprof.so=$options" -cp build/java-test Shop)

printf '\nWhere wallprof saw their time go, waiting included:\n\n'
show_tree build/demo.collapsed
printf '\nWhat the program measured itself:\n\n%s\n' "$truth"
printf '\nFor whole stacks, read build/demo.collapsed, or run: go tool pprof -http=localhost: build/demo.pb.gz\n'

#!/usr/bin/env bash
# Installs what is missing, builds, profiles two pools of java-test/examples/Shop.java and shows the result.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh
echo "Building."
make -s -j"$(nproc)" all workloads

options='filter=^shop-,file=build/demo.txt,file=build/demo.html,file=build/demo.pb.gz'
printf '\nProfiling the "shop" pools of a JVM that has over 200 threads, for 5 seconds:\n\n'
printf "  java '-agentpath:build/libwallprof.so=%s' -cp build/java-test Shop\n\n" "$options"
truth=$("${JAVA_HOME:+$JAVA_HOME/bin/}java" "-agentpath:build/libwallprof.so=$options" -cp build/java-test Shop)

printf '\nWhat the program measured itself:\n\n%s\n' "$truth"
printf '\nWhat wallprof saw:\n\n'
cat build/demo.txt
printf '\nFor the flame graph, open this in a browser: file://%s/build/demo.html\n' "$PWD"

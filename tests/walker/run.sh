#!/usr/bin/env bash
# Runs walker.WalkerTest under each compiler and collector that the JDK has.
# usage: run.sh JDK_HOME [STACKS_PER_MODE]
set -euo pipefail

java=$1/bin/java
stacks=${2:-4500}
build=$(dirname "$0")/../../build
modes=(
    "-XX:+UseG1GC -DhideExports=true"
    "-XX:+UseParallelGC -XX:-TieredCompilation -XX:+PreserveFramePointer"
    "-XX:+UseSerialGC -Xint -XX:-UseSignalChaining"
    "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=4m"
    "-XX:+UnlockExperimentalVMOptions -XX:+UseZGC -DhideExports=true"
)
# With libjsig preloaded, the JVM would see our faults first, and without chaining take them for crashes.
jsig=$(find -L "$1" -name libjsig.so -print -quit)
# JDK 22 and later would warn of the upcall.
native_access=(--enable-native-access=ALL-UNNAMED)
"$java" "${native_access[@]}" -version >/dev/null 2>&1 || native_access=()
passed=0 failed=0 skipped=0
for mode in "${modes[@]}"; do
    read -ra flags <<<"$mode"
    echo "$mode"
    preload=
    [[ $mode != *SignalChaining* ]] || preload=$jsig
    if ! "$java" "${flags[@]}" -Xmx128m -version >/dev/null 2>&1; then
        echo "  not in this JDK"
        skipped=$((skipped + 1))
    elif LD_PRELOAD=$preload "$java" "${flags[@]}" "${native_access[@]}" -Xmx128m \
        -agentpath:"$build/test-walker/libprobe.so" -cp "$build/java-test" walker.WalkerTest "$stacks"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ]

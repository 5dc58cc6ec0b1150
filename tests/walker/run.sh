#!/usr/bin/env bash
# Runs walker.WalkerTest under several compilers and collectors. TESTS may name the modes to run; by default, all that
# the JDK has. A mode that TESTS names must run.
# usage: run.sh JDK_HOME [STACKS_PER_MODE]
set -euo pipefail

java=$1/bin/java
stacks=${2:-4500}
build=${BUILD:-$(dirname "$0")/../../build}
declare -A flags_of=(
    [g1]="-XX:+UseG1GC -DhideExports=true"
    [c2]="-XX:+UseParallelGC -XX:-TieredCompilation -XX:+PreserveFramePointer"
    [interpreter]="-XX:+UseSerialGC -Xint -XX:-UseSignalChaining"
    [c1]="-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=4m"
    [zgc]="-XX:+UnlockExperimentalVMOptions -XX:+UseZGC -DhideExports=true"
    [shenandoah]="-XX:+UnlockExperimentalVMOptions -XX:+UseShenandoahGC"
)
read -ra modes <<<"${TESTS:-g1 c2 interpreter c1 zgc shenandoah}"

# True only if the JVM itself says that it was built without the collector that these flags choose.
lacks_collector() {
    local output
    output=$("$java" "$@" -Xmx128m -version 2>&1) && return 1
    grep -qE "Unrecognized VM option 'Use\w+GC'|Use\w+GC not supported" <<<"$output"
}

# With libjsig preloaded, the JVM would see our faults first, and without chaining take them for crashes.
jsig=$(find -L "$1" -name libjsig.so -print -quit)
# JDK 22 and later would warn of the upcall.
native_access=(--enable-native-access=ALL-UNNAMED)
"$java" "${native_access[@]}" -version >/dev/null 2>&1 || native_access=()

passed=0 failed=0 absent=0
for mode in "${modes[@]}"; do
    read -ra flags <<<"${flags_of[$mode]:?is not a mode of the walker test}"
    echo "$mode: ${flags[*]}"
    preload=
    [[ $mode != interpreter ]] || preload=$jsig
    if [[ -z ${TESTS:-} ]] && lacks_collector "${flags[@]}"; then
        echo "  not in this JDK"
        absent=$((absent + 1))
    elif LD_PRELOAD=$preload "$java" "${flags[@]}" "${native_access[@]}" -Xmx128m \
        -agentpath:"$build/test-walker/libprobe.so" -cp "$build/java-test" walker.WalkerTest "$stacks"; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
    fi
done
echo "walker: $passed modes passed, $failed failed, $absent not in this JDK, in $SECONDS s"
((failed == 0 && passed > 0))

#!/usr/bin/env bash
# Runs mixed workloads under random requests, and fails on a crash, a hang, growth, a wrong label or time that does not
# add up. docs/reliability.md has the method.
set -euo pipefail

usage() {
    cat >&2 <<EOF
usage: $0 MINUTES [--seed N] [--jdk HOME]... [--gc NAME]... [--peer LIBRARY]
  MINUTES  no round begins after this time; 0 runs one round
  --seed   of the first round; each next round has the next number (default: random)
  --jdk    a JDK to run on (default: that of javac)
  --gc     Serial, Parallel, G1, Z or Shenandoah (default: all that each JDK has)
  --peer   async-profiler's library, to run beside it too
EOF
    exit 2
}

[[ ${1:-} =~ ^[0-9]+$ ]] || usage
minutes=$((10#$1)) seed=$((RANDOM * 32768 + RANDOM)) jdks=() collectors=()
shift
while (($# > 0)); do
    (($# >= 2)) || usage
    case $1 in
    --seed) seed=$2 ;;
    --jdk) jdks+=("$(realpath -e "$2")") ;;
    --gc) collectors+=("$2") ;;
    --peer) SOAK_PEER=$(realpath -e "$2") && export SOAK_PEER ;;
    *) usage ;;
    esac
    shift 2
done
[[ $seed =~ ^[0-9]+$ ]] || usage
((${#jdks[@]} > 0)) || jdks=("${JAVA_HOME:-$(dirname "$(dirname "$(realpath "$(command -v javac)")")")}")
((${#collectors[@]} > 0)) || collectors=(Serial Parallel G1 Z Shenandoah)

cd "$(dirname "$0")/.."
make -s soak-programs

# The oldest JDK with virtual threads compiles their workloads, so that the later ones can run them too.
targets=() compiler='' compiler_version=1000
for jdk in "${jdks[@]}"; do
    version=$("$jdk/bin/java" -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
    ((version < 21 || version >= compiler_version)) || compiler=$jdk compiler_version=$version
    present=
    for collector in "${collectors[@]}"; do
        if "$jdk/bin/java" -XX:+UnlockExperimentalVMOptions "-XX:+Use${collector}GC" -Xmx64m -version &>/dev/null; then
            present+=,$collector
        fi
    done
    if [[ -z $present ]]; then
        echo "$0: $jdk has none of these collectors: ${collectors[*]}" >&2
        exit 2
    fi
    targets+=("$jdk:${present#,}")
done
[[ -z $compiler ]] || make -s workloads-jdk21 TEST_JDK="$compiler"

# A copy, so that the tree can be rebuilt meanwhile. It stays if a round fails, with that round's files.
copy=$(mktemp -d -t wallprof-soak-XXXXXX)
mkdir -p "$copy/build/test-jvm"
cp -r build/{libwallprof.so,wallprof,soak,java-test*} "$copy/build"
cp build/test-jvm/*.so "$copy/build/test-jvm"
echo "seed $seed, in $copy; to repeat a round, give 0 minutes, its seed and the same other options"
(cd "$copy" && SERVER_CLASS_PATH=$(<build/soak/class-path) build/soak/run $((minutes * 60)) "$seed" "${targets[@]}")
rm -r "$copy"

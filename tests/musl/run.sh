#!/usr/bin/env bash
# Tests a released agent and command on musl, with the JDK of scripts/musl-jdk.sh. TESTS chooses among the JVM tests as
# usual; the default is what can differ between libcs.
# Usage: run.sh AGENT COMMAND
set -euo pipefail
agent=$(realpath "${1:?usage: $0 AGENT COMMAND}")
command=$(realpath "${2:?usage: $0 AGENT COMMAND}")
cd "$(dirname "$0")/../.."

default_tests="a_copy_of_the_library_controls_the_same_recording launch_writes_every_file_at_exit
    an_out_of_memory_error_that_ends_the_jvm a_failed_write_at_exit_keeps_the_exit_code a_handler_that_replaces_ours
    only_other_signals_interrupt_a_wait a_wait_by_pointer_is_restarted_once_the_sampler_has_seen_one
    sockets_have_their_peers_under_gvisor"
jdk=$(scripts/jdk.sh musl)
tree=build/musl
rm -rf "$tree"
mkdir -p "$tree/build/test-jvm"

fail() {
    echo "$0: $*" >&2
    exit 1
}

# The JDK's shim has some of glibc's functions, so ask the loader without it.
check_linking() {
    "/lib/ld-musl-$(uname -m).so.1" --list "$agent" >/dev/null || fail "musl cannot link the agent"
    ! readelf -ld "$command" | grep -E 'INTERP|NEEDED' || fail "the command needs a libc"
}

# musl never unloads a library, so each further copy would stay.
check_attaching() {
    local pid profile=$tree/attached.collapsed
    coproc jvm { exec "$jdk/bin/java" -XX:+EnableDynamicAgentLoading -cp build/java-test Console; }
    pid=$!
    echo "Pools.park worker 2" >&"${jvm[1]}"
    read -r -u "${jvm[0]}" _ && read -r -u "${jvm[0]}" _
    ! grep 'libc\.so\.6' "/proc/$pid/maps" || fail "the JVM has glibc"
    "$command" status "$pid" >/dev/null
    "$command" record "$pid" -d 200ms --native -o "$profile" >/dev/null
    [[ $(grep -c 'r-xp.*libwallprof' "/proc/$pid/maps") == 1 ]] || fail "the JVM has several copies of the agent"
    echo "Console.exit 0" >&"${jvm[1]}"
    wait "$pid"
    grep -q '^\[worker-\*\];java.lang.Thread.run;.*;Unsafe_Park;.*;pthread_cond_' "$profile" ||
        fail "$profile lacks the frames between Java code and musl"
}

# The command may not look into this JVM's /proc/PID/fd. The JVM's capability also lets it read the JDK.
check_attaching_with_capability() {
    local pid home as_nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    home=$(mktemp -d)
    cp -r "$command" build/java-test "$home"
    chown -R 65534 "$home"
    coproc jvm {
        exec "${as_nobody[@]}" --inh-caps +dac_read_search --ambient-caps +dac_read_search \
            "$jdk/bin/java" -XX:+EnableDynamicAgentLoading -cp "$home/java-test" Console
    }
    pid=$!
    rm -f "/tmp/.java_pid$pid" # a killed JVM of root's may have had this pid, and this one cannot remove its socket
    read -r -u "${jvm[0]}" _
    for _ in 1 2 3; do
        "${as_nobody[@]}" "$home/wallprof" status "$pid" --tmpdir "$home" >/dev/null
    done
    [[ $(grep -c 'r-xp.*libwallprof' "/proc/$pid/maps") == 1 ]] || fail "a JVM with a capability has several copies"
    echo "Console.exit 0" >&"${jvm[1]}"
    wait "$pid"
    rm -r "$home"
}

run_jvm_tests() {
    make -s build/test-jvm/run build/test-jvm/libnatives.so workloads-servers
    [[ -z ${TESTS:-} ]] || make -s workloads-jdk21 TEST_JDK="$(scripts/jdk.sh 21)"
    cp "$agent" "$tree/build/libwallprof.so"
    cp "$command" "$tree/build/wallprof"
    ln -sr build/java-test* "$tree/build/"
    ln -sr build/test-jvm/libnatives.so "$tree/build/test-jvm/"
    TESTS=$(xargs <<<"${TESTS:-$default_tests}") make -s run-jvm-tests TEST_JDK="$jdk" TEST_TREE="$tree"
}

make -s workloads
check_linking
check_attaching
((EUID != 0)) || check_attaching_with_capability
run_jvm_tests

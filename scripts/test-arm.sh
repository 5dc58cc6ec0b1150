#!/usr/bin/env bash
# Cross-builds the agent for aarch64 as a release is built, and tests it on a JDK for aarch64 under qemu-user.
# The tests themselves and the command are this machine's. TESTS chooses among them as usual; see docs/testing.md.
# Usage: test-arm.sh JDK_VERSION unit|walker|jvm
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ $# != 2 || ! $2 =~ ^(unit|walker|jvm)$ ]]; then
    echo "usage: $0 JDK_VERSION unit|walker|jvm" >&2
    exit 2
fi
tree=build/aarch64
jdk=$(scripts/arm-jdk.sh "$1")

# usage: build 'HOST_TARGET...' ARM_TARGET...
build() {
    local shared
    # shellcheck disable=SC2086 # a list of targets
    make -s $1
    packaging/release-make.sh aarch64 "$tree" "${@:2}"
    for shared in java-test java-test-servers java-test-jdk21 wallprof; do
        ln -sfn "../../$shared" "$tree/build/$shared"
    done
}

# The JVM tests that cannot pass under qemu-user, whatever the agent does.
left_out() {
    # They need /proc/self/task/TID/syscall, where qemu-user shows its own calls, or process_vm_readv.
    echo -a_process_that_is_not_dumpable_lacks_only_the_peers_of_libraries -a_fault_handler_that_replaces_ours
    echo -a_connection_that_is_newer_than_a_librarys_read_is_not_its_peer -each_kind_of_deadlock_comes_first
    echo -a_library_whose_file_hangs_gets_its_exported_symbols -a_wait_inside_a_jni_library_is_found
    echo -native_frames_join_java_frames_and_the_jvms_threads_have_names -a_replaced_library_gives_no_wrong_names
    # qemu has signals, memory and system calls of its own, and does not run under gVisor.
    echo -a_running_thread_outside_the_filter_is_never_signalled -stray_signals -a_signal_that_java_blocks_is_avoided
    echo -memory -cost -memory_stays_flat_over_a_thousand_periods -sockets_have_their_peers_under_gvisor
    # They need jcmd, a C compiler or a command for Arm.
    (($1 < 11)) || echo -jcmd_records_twice
    echo -a_library_that_is_loaded_after_thousands_has_frames -listing_threads_asks_for_no_jvmti
    (($1 < 21)) || echo -a_set_of_another_class_is_left_out_of_the_list
}

jvm_libraries=(build/libwallprof{,-fallback,-strange}.so build/test-jvm/lib{natives,wallprof-oom}.so)
case $2 in
unit)
    build workloads build/libwallprof.so build/plain/processor-tests
    "$jdk/../usr/bin/qemu-aarch64" -L "$jdk/.." "$tree/build/plain/processor-tests"
    musl=$(find "$(scripts/arm-libraries.sh)" -type f -path '*-musl/libc.so')
    "$jdk/../usr/bin/qemu-aarch64" "$musl" --list "$PWD/$tree/build/libwallprof.so" >/dev/null # musl can link it
    ;;
walker)
    build workloads build/test-walker/libprobe.so
    BUILD=$tree/build tests/walker/run.sh "$jdk" "${STACKS:-4500}"
    ;;
jvm)
    build "build/test-jvm/run build/wallprof workloads workloads-servers" "${jvm_libraries[@]}"
    (($1 < 21)) || make -s workloads-jdk21 TEST_JDK="$(scripts/jdk.sh 21)"
    TESTS="${TESTS:-} $(left_out "$1" | xargs)" TEST_EMULATED=1 TEST_LANES=${TEST_LANES:-1} \
        make -s run-jvm-tests TEST_JDK="$jdk" TEST_TREE="$tree"
    ;;
esac

#!/usr/bin/env bash
# Installs what is missing, builds, and runs every test on the default JDK.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh test
make -s -j"$(nproc)" all build/libwallprof-fallback.so build/test-jvm/run build/test-cli/run workloads \
    workloads-servers build/test-jvm/libnatives.so build/test-jvm/libwallprof-oom.so
# Some of the agent's tests need the cores to themselves.
make -s test-jvm
make -s -j2 --output-sync=target test-unit-plain test-unit-asan test-walker test-cli test-page
echo "All tests passed."

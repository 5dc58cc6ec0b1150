#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests on the default JDK. See docs/testing.md.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh test
make -s -j"$(nproc)" test-programs
echo "Built after $SECONDS s."
make -s -j2 --output-sync=target test-jvm-shared test-unit-asan test-walker test-cli test-page
make -s test-jvm-exclusive
echo "All tests passed in $SECONDS s."

#!/usr/bin/env bash
# Installs what is missing, builds, and runs all but the longest tests on the default JDK. See docs/testing.md.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/setup.sh test
make -s -j"$(nproc)" test-programs
echo "Built after $SECONDS s."
make -s -k -j2 --output-sync=target test-quick
make -s test-jvm-exclusive TESTS=-memory
echo "All tests passed in $SECONDS s."

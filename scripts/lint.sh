#!/usr/bin/env bash
# Checks the format of all code and runs the linters. `scripts/setup.sh lint` installs them.
set -euo pipefail
cd "$(dirname "$0")/.."

# The files in the work tree that match the patterns, each ended by a NUL.
files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

jdk=${JAVA_HOME:-$(dirname "$(dirname "$(realpath "$(command -v javac)")")")}

echo "clang-format"
files '*.c' '*.h' '*.java' | xargs -0 clang-format --dry-run --Werror

make -s all
scripts/check-layers.sh

echo "shellcheck"
files '*.sh' .ci/run | xargs -0 shellcheck

echo "eslint"
# Only Debian's own build of node looks there for Debian's modules.
files '*.js' | NODE_PATH=/usr/share/nodejs xargs -0 eslint --format unix --max-warnings 0

echo "tsc --checkJs --strict"
tsc --project tsconfig.json

echo "javac -Xlint"
make -s workloads workloads-servers
if [[ -n ${TEST_JDK:-} ]]; then
    make -s workloads-jdk21
else
    echo "  left out java-test/jdk21/; set TEST_JDK to JDK 21 or later"
fi

echo "clang-tidy"
make -s build/gen/profile.pb-c.h
# The analyzer follows fewer paths through each function than by default, which takes a quarter of the time.
# tests/.clang-tidy turns the analyzer off for the tests.
tidy() {
    xargs -0 -P "$(nproc)" -I FILE clang-tidy --quiet --warnings-as-errors='*' FILE -- "$@" \
        -std=c11 -D_GNU_SOURCE -I. -isystem build/gen -isystem "$jdk/include" -isystem "$jdk/include/linux" \
        -Xclang -analyzer-config -Xclang max-nodes=30000 2>&1 | sed '/^[0-9]* warnings\? generated\.$/d'
}
files '*.c' ':!*/x86_64/*' ':!*/aarch64/*' | tidy
files '*/aarch64/*.c' | tidy --target=aarch64-linux-gnu
[[ $(uname -m) != x86_64 ]] || files '*/x86_64/*.c' | tidy

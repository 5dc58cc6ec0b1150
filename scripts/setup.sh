#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing.
#
#   scripts/setup.sh         to build
#   scripts/setup.sh test    to build and test
#   scripts/setup.sh lint    to build, test and lint, for aarch64 too
#   scripts/setup.sh fuzz    to build and fuzz
#   scripts/setup.sh arm     to build, and to cross-build for aarch64
set -euo pipefail

packages=()
optional_packages=() # installed only if this release has them

# A program counts as installed wherever it came from.
need_program() {
    command -v "$1" >/dev/null || packages+=("$2")
}

need_packages() {
    local package
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || packages+=("$package")
    done
}

need_build_tools() {
    need_program cc gcc
    need_program make make
    [[ -x ${JAVA_HOME:-}/bin/javac ]] || need_program javac default-jdk-headless
    need_packages libc6-dev libpcre2-dev libprotobuf-c-dev protobuf-c-compiler zlib1g-dev libxxhash-dev uthash-dev \
        libevent-dev musl-dev
}

need_test_tools() {
    need_program go golang-go
    need_program curl curl
    need_program jattach jattach
    need_program jq jq
    need_program patchelf patchelf
    # Older releases have no gVisor; its test is skipped there.
    command -v runsc >/dev/null || optional_packages+=(runsc)
    need_program pkg-config pkg-config
    need_program node nodejs
    need_program chromium chromium
    need_packages check fonts-dejavu-core libtomcat10-embed-java libhikaricp-java libh2-java libjetty9-java libnetty-java \
        libzookeeper-java libactivemq-java libjboss-threads-java libquartz2-java libcommons-dbcp2-java \
        liblogback-java liblog4j2-java liblog4j1.2-java
}

need_lint_tools() {
    need_program clang-format clang-format
    need_program clang-tidy clang-tidy
    need_program shellcheck shellcheck
    need_packages eslint node-typescript
    need_program firefox-esr firefox-esr # for a test that only .ci/run runs
}

need_fuzz_tools() {
    need_program clang clang
    need_program pkg-config pkg-config
    need_packages check libclang-rt-dev
}

# The C++ compiler brings the library whose demangler the agent uses.
need_cross_compiler() {
    need_program aarch64-linux-gnu-g++ g++-aarch64-linux-gnu
}

if ! command -v apt-get >/dev/null; then
    echo "$0: this needs Debian or Ubuntu; elsewhere, install what it lists by hand" >&2
    exit 1
fi

case ${1:-build} in
build) need_build_tools ;;
test) need_build_tools && need_test_tools ;;
lint) need_build_tools && need_test_tools && need_lint_tools && need_cross_compiler ;;
fuzz) need_build_tools && need_fuzz_tools ;;
arm) need_build_tools && need_cross_compiler ;;
*)
    echo "usage: $0 [test|lint|fuzz|arm]" >&2
    exit 2
    ;;
esac

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
((EUID == 0)) || apt=(sudo "${apt[@]}")

# A new machine has no package lists yet, so only an update shows which optional packages there are.
((${#packages[@]} == 0)) || "${apt[@]}" update
for package in "${optional_packages[@]}"; do
    if apt-cache show "$package" >/dev/null 2>&1; then packages+=("$package"); fi
done
((${#packages[@]} > 0)) || exit 0

echo "Installing ${packages[*]}"
"${apt[@]}" install -y --no-install-recommends "${packages[@]}"

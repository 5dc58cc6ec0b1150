#!/usr/bin/env bash
# Prints the home of an OpenJDK, which it first installs in ~/.cache/wallprof if need be.
#
#   scripts/jdk.sh VERSION    from conda-forge, with micromamba
#   scripts/jdk.sh newest     the newest release in Debian sid; see sid-jdk.sh
#   scripts/jdk.sh musl       JDK 21, changed to run on musl; see musl-jdk.sh
set -euo pipefail

version=${1:?usage: $0 VERSION|newest|musl}
[[ $version != musl ]] || exec "$(dirname "$0")/musl-jdk.sh" 21
[[ $version != newest ]] || exec "$(dirname "$0")/sid-jdk.sh" newest

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wallprof/jdk$version
home=$prefix/lib/jvm
[[ $version != 8 ]] || home=$prefix
if [[ ! -x $home/bin/java ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "$0: micromamba is missing; it is needed to install OpenJDK $version" >&2
        exit 1
    fi
    echo "Installing OpenJDK $version in $prefix" >&2
    micromamba create -q -y --no-deps -p "$prefix" -c conda-forge "openjdk=$version" >&2
fi
echo "$home"

#!/usr/bin/env bash
# Prints the home of a JDK that runs on this system's musl, which it first makes in ~/.cache/wallprof if need be.
# Neither Debian nor conda-forge has a JDK that is built for musl. So this is conda-forge's, with musl as its loader and
# only libc, and with tests/musl/glibc_shim.c for the few functions that musl lacks.
# Usage: musl-jdk.sh VERSION
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:?usage: $0 VERSION}
shim=tests/musl/glibc_shim.c
home=${XDG_CACHE_HOME:-$HOME/.cache}/wallprof/jdk$version-musl-$(cat scripts/musl-jdk.sh "$shim" | cksum | cut -d' ' -f1)
loader=/lib/ld-musl-$(uname -m).so.1

make_home() {
    local original=$1 work=$2 file name
    cp -al "$original/." "$work"
    mkdir "$work/shim"
    cc -D_GNU_SOURCE -shared -nostdlib -fPIC -fno-builtin -U_FORTIFY_SOURCE -o "$work/shim/libstdc++.so.6" "$shim"
    for name in libgcc_s.so.1 "$(basename "$(patchelf --print-interpreter "$original/bin/java")")"; do
        ln -s libstdc++.so.6 "$work/shim/$name"
    done
    cp "$(cc -print-file-name=libz.so.1)" "$work/shim/"
    for file in "$work"/bin/* "$work/lib/jspawnhelper"; do
        cp --remove-destination "$original/${file#"$work"/}" "$file" # the link shares its content with the original
        patchelf --set-interpreter "$loader" "$file"
        patchelf --add-needed libstdc++.so.6 "$file"
        patchelf --force-rpath --set-rpath "$home/lib:$home/lib/server:$home/shim" "$file"
    done
}

if [[ ! -d $home ]]; then
    if [[ ! -x $loader ]] || ! command -v patchelf >/dev/null; then
        echo "$0: musl or patchelf is missing; scripts/setup.sh test installs them" >&2
        exit 1
    fi
    original=$(scripts/jdk.sh "$version")
    work=$(mktemp -d "$home.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    make_home "$original" "$work"
    mv -T "$work" "$home"
fi
echo "$home"

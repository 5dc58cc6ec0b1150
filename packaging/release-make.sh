#!/usr/bin/env bash
# Runs make in a second tree of links to the sources, where it builds for a processor against glibc 2.17.
# The agent from there loads under musl too, and the command is linked statically with musl.
# SYSROOT names a folder that holds that glibc; without it, micromamba fetches one into ~/.cache/wallprof.
# Usage: release-make.sh x86_64|aarch64 TREE MAKE_ARGUMENT...
set -euo pipefail
cd "$(dirname "$0")/.."

arch=$1
tree=$PWD/$2
shift 2
cc=${CC:-cc}

case $arch in
x86_64) sysroot_package=sysroot_linux-64 prefix=glibc-2.17 ;;
aarch64) sysroot_package=sysroot_linux-aarch64 prefix=glibc-2.17-aarch64 ;;
*)
    echo "$0: ARCH must be x86_64 or aarch64, not $arch" >&2
    exit 2
    ;;
esac

# The libraries other than libc, with their headers, are this system's, or else unpacked from its Debian release.
libraries=
if [[ $("$cc" -dumpmachine) != "$arch"-* ]]; then
    cc=$arch-linux-gnu-gcc
    if [[ $arch != aarch64 ]] || ! command -v "$cc" >/dev/null; then
        echo "$0: the only cross-build is for aarch64, with the compiler that scripts/setup.sh arm installs" >&2
        exit 1
    fi
    libraries=$(scripts/arm-libraries.sh)
fi

if [[ -z ${SYSROOT:-} ]]; then
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wallprof/$prefix
    SYSROOT=$prefix/$arch-conda-linux-gnu/sysroot
    if [[ ! -d $SYSROOT ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "$0: install micromamba, or set SYSROOT to a folder that holds glibc 2.17" >&2
            exit 1
        fi
        echo "Installing glibc 2.17 in $prefix" >&2
        micromamba create -q -y -p "$prefix" -c conda-forge "$sysroot_package=2.17" >&2
    fi
fi

musl=$libraries/usr/lib/$arch-linux-musl
if [[ ! -f $musl/libc.a ]]; then
    echo "$0: $musl/libc.a is missing; scripts/setup.sh installs it" >&2
    exit 1
fi

mkdir -p "$tree/archives"
for entry in *; do
    [[ $entry == build ]] || ln -sfn "$PWD/$entry" "$tree/$entry"
done

multiarch=$("$cc" -print-multiarch)
for library in pcre2-8 protobuf-c z xxhash event_core event_extra check_pic subunit; do
    archive=$libraries/usr/lib/$multiarch/lib$library.a
    [[ -n $libraries ]] || archive=$("$cc" -print-file-name="lib$library.a")
    [[ ! -f $archive ]] || ln -sf "$archive" "$tree/archives/"
done

# A cross-compiler would take its own libc's headers before the sysroot's, so the folders are all named. This system's
# come last.
headers=(-nostdinc -isystem "$("$cc" -print-file-name=include)" -isystem "$SYSROOT/usr/include"
    -idirafter "$libraries/usr/include" -idirafter "$libraries/usr/include/$multiarch" -idirafter /usr/include)
exec make -s -C "$tree" CC="$cc" MUSL="$musl" CPPFLAGS="${headers[*]}" \
    LDFLAGS="--sysroot=$SYSROOT -B$SYSROOT/usr/lib64 -L$SYSROOT/usr/lib64 -L$SYSROOT/lib64 -L$tree/archives" "$@"

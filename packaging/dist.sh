#!/usr/bin/env bash
# Builds build/wallprof-VERSION-linux-ARCH.tar.gz, which runs on glibc 2.17 and later, and on musl.
# Usage: dist.sh VERSION ARCH [MAKE_ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/.."

name=wallprof-$1-linux-$2
tree=build/dist

rm -rf "$tree"
NEED_LICENCES=1 packaging/release-make.sh "$2" "$tree" install DESTDIR="$PWD/$tree/$name" PREFIX= "${@:3}"
tar -C "$tree" --sort=name --owner=0 --group=0 --numeric-owner -czf "build/$name.tar.gz" "$name"
echo "build/$name.tar.gz"

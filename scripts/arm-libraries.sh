#!/usr/bin/env bash
# Prints a folder with the static libraries that a cross-build for aarch64 links in, and their headers. It first unpacks
# them there if need be, from this system's Debian release.
set -euo pipefail
# shellcheck source=scripts/debian.sh
. "$(dirname "$0")/debian.sh"

# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
prefix=$cache/libraries-$release-aarch64
if [[ ! -d $prefix/usr/lib/aarch64-linux-musl ]]; then
    echo "Unpacking libraries for aarch64 in $prefix" >&2
    use_debian "$release" arm64
    download libpcre2-dev libprotobuf-c-dev zlib1g-dev libxxhash-dev libevent-dev check libsubunit-dev musl musl-dev
    unpack "$work/root"
    rm -rf "$prefix"
    mv -T "$work/root" "$prefix"
fi
echo "$prefix"

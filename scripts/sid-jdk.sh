#!/usr/bin/env bash
# Unpacks an OpenJDK from Debian sid into ~/.cache/wallprof/jdkN and prints its home. The system's packages stay as they are.
# Usage: sid-jdk.sh VERSION, or sid-jdk.sh newest for the newest one in sid that is not an early-access build.
set -euo pipefail

wanted=${1:?usage: $0 VERSION|newest}
# shellcheck source=scripts/debian.sh
. "$(dirname "$0")/debian.sh"

if [[ -x $cache/jdk$wanted/lib/jvm/bin/java ]]; then
    echo "$cache/jdk$wanted/lib/jvm"
    exit
fi

if ! command -v patchelf >/dev/null; then
    echo "$0: patchelf is missing; scripts/setup.sh test installs it" >&2
    exit 1
fi

# Newest first. Debian numbers an early-access build like 28~5ea-1.
released_versions() {
    apt-cache show 'openjdk-*-jdk-headless' | sed -nE '/~.*ea/d; s/^Version: ([0-9]+).*/\1/p' | sort -nru
}

install_jdk() {
    local version=$1 prefix=$2 root=$work/root file
    echo "Unpacking OpenJDK $version in $prefix" >&2
    unpack "$root"
    local home libraries
    home=$(cd "$root" && echo usr/lib/jvm/java-"$version"-openjdk-*)
    libraries=$(cd "$root" && dirname usr/lib/*/libc.so.6)
    # Sid's JDK needs sid's C library. An RPATH, unlike a RUNPATH, also holds for the libraries that the program loads.
    for file in "$root/$home"/bin/* "$root/$home/lib/jspawnhelper"; do
        patchelf --set-interpreter "$prefix/$libraries/$(basename "$(patchelf --print-interpreter "$file")")" "$file"
        patchelf --force-rpath --set-rpath "$prefix/$home/lib:$prefix/$libraries" "$file"
    done
    mkdir -p "$root/lib"
    ln -s "../$home" "$root/lib/jvm"
    mv -T "$root" "$prefix"
}

use_debian sid "$(dpkg --print-architecture)"
versions=$wanted
[[ $wanted != newest ]] || versions=$(released_versions)
# Sid moves, so a version that it lists may be gone.
for version in $versions; do
    if [[ ! -x $cache/jdk$version/lib/jvm/bin/java ]]; then
        download "openjdk-$version-"{jre,jdk}-headless libc6 libstdc++6 libgcc-s1 zlib1g || continue
        install_jdk "$version" "$cache/jdk$version"
    fi
    echo "$cache/jdk$version/lib/jvm"
    exit
done
echo "$0: cannot get OpenJDK ($wanted) from sid" >&2
exit 1

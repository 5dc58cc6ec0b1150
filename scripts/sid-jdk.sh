#!/usr/bin/env bash
# Unpacks an OpenJDK from Debian sid into ~/.cache/wallprof/jdkN and prints its home. The system's packages stay as they are.
# Usage: sid-jdk.sh VERSION, or sid-jdk.sh newest for the newest one in sid that is not an early-access build.
set -euo pipefail

wanted=${1:?usage: $0 VERSION|newest}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/wallprof

if [[ -x $cache/jdk$wanted/lib/jvm/bin/java ]]; then
    echo "$cache/jdk$wanted/lib/jvm"
    exit
fi

if ! command -v patchelf >/dev/null; then
    echo "$0: patchelf is missing; scripts/setup.sh test installs it" >&2
    exit 1
fi

mkdir -p "$cache"
work=$(mktemp -d "$cache/sid.XXXXXX")
trap 'rm -rf "$work"' EXIT

# Gives apt a state of its own, with sid from the mirror that the system uses.
use_sid() {
    local mirror
    # shellcheck disable=SC2016 # apt expands this
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$' || true)
    if [[ -z $mirror ]]; then
        echo "$0: apt's configuration names no Debian mirror" >&2
        exit 1
    fi
    mkdir -p "$work/lists/partial" "$work/empty"
    touch "$work/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$work/sources.list"
    cat >"$work/apt.conf" <<END
Dir::State::lists "$work/lists";
Dir::State::status "$work/status";
Dir::Cache "$work";
Dir::Etc::sourcelist "$work/sources.list";
Dir::Etc::sourceparts "$work/empty";
Acquire::Languages "none";
APT::Sandbox::User "$(id -un)";
END
    export APT_CONFIG=$work/apt.conf
    apt-get -qq --error-on=any update >&2
}

# Newest first. Debian numbers an early-access build like 28~5ea-1.
released_versions() {
    apt-cache show 'openjdk-*-jdk-headless' | sed -nE '/~.*ea/d; s/^Version: ([0-9]+).*/\1/p' | sort -nru
}

download() {
    cd "$work" && rm -f ./*.deb &&
        apt-get -qq download "openjdk-$1-"{jre,jdk}-headless libc6 libstdc++6 libgcc-s1 zlib1g >&2
}

unpack() {
    local version=$1 prefix=$2 root=$work/root file
    echo "Unpacking OpenJDK $version in $prefix" >&2
    for file in "$work"/*.deb; do
        dpkg -x "$file" "$root"
    done
    # The JDK's configuration is a set of absolute links into /etc.
    find "$root" -type l -lname '/*' | while read -r file; do
        ln -sfnr "$root$(readlink "$file")" "$file"
    done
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

use_sid
versions=$wanted
[[ $wanted != newest ]] || versions=$(released_versions)
# Sid moves, so a version that it lists may be gone.
for version in $versions; do
    if [[ ! -x $cache/jdk$version/lib/jvm/bin/java ]]; then
        download "$version" || continue
        unpack "$version" "$cache/jdk$version"
    fi
    echo "$cache/jdk$version/lib/jvm"
    exit
done
echo "$0: cannot get OpenJDK ($wanted) from sid" >&2
exit 1

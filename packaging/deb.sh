#!/usr/bin/env bash
# Builds build/wallprof_VERSION_ARCHITECTURE.deb for this system's glibc and later ones, or in a cross-build for 2.17.
# Usage: deb.sh VERSION MAINTAINER ARCH [MAKE_ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1
maintainer=$2
arch=$3
tree=$PWD/build/deb
architecture=amd64
[[ $arch != aarch64 ]] || architecture=arm64
package=build/wallprof_${version}_$architecture.deb

if [[ $maintainer != ?*' <'?*'>' ]]; then
    echo "$0: a package needs a maintainer; use make deb MAINTAINER='Name <address>'" >&2
    exit 1
fi

umask 022
rm -rf "$tree"
make=(make -s)
[[ $("${CC:-cc}" -dumpmachine) == "$arch"-* ]] || make=(packaging/release-make.sh "$arch" build/dist-"$arch")
NEED_LICENCES=1 "${make[@]}" install DESTDIR="$tree" PREFIX=/usr "${@:4}"
gzip -9n "$tree/usr/share/man/man1/wallprof.1"
# Images that drop documentation keep the file of this name.
(cd "$tree/usr/share/doc/wallprof" && tail -n +1 licences/* >copyright)

glibc=$(readelf --version-info "$tree/usr/bin/wallprof" "$tree/usr/lib/wallprof/libwallprof.so" |
    grep -o 'GLIBC_[0-9.]\+' | cut -d_ -f2 | sort -V | tail -n 1)
mkdir "$tree/DEBIAN"
cat >"$tree/DEBIAN/control" <<END
Package: wallprof
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk "$tree/usr" | cut -f 1)
Depends: libc6 (>= $glibc)
Section: devel
Priority: optional
Description: wall-clock profiler for chosen threads of a JVM
 Shows where the threads of a HotSpot JVM spend their time, waiting included,
 for the threads whose names match a regex. Attaches to a running JVM, in a
 container too, and writes pprof or collapsed stacks.
END
dpkg-deb --root-owner-group --build "$tree" "$package" >/dev/null
echo "$package"

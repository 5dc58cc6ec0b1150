#!/usr/bin/env bash
# Builds build/wallprof_VERSION_amd64.deb for this system's glibc and later ones.
set -euo pipefail
cd "$(dirname "$0")/.."

version=$1
maintainer=$2
tree=$PWD/build/deb
package=build/wallprof_${version}_amd64.deb

if [[ $maintainer != ?*' <'?*'>' ]]; then
    echo "$0: a package needs a maintainer; use make deb MAINTAINER='Name <address>'" >&2
    exit 1
fi

umask 022
rm -rf "$tree"
NEED_LICENCES=1 make -s install DESTDIR="$tree" PREFIX=/usr
gzip -9n "$tree/usr/share/man/man1/wallprof.1"
# Images that drop documentation keep the file of this name.
(cd "$tree/usr/share/doc/wallprof" && tail -n +1 licences/* >copyright)

glibc=$(objdump -T "$tree/usr/bin/wallprof" "$tree/usr/lib/wallprof/libwallprof.so" |
    grep -o 'GLIBC_[0-9.]\+' | cut -d_ -f2 | sort -V | tail -n 1)
mkdir "$tree/DEBIAN"
cat >"$tree/DEBIAN/control" <<END
Package: wallprof
Version: $version
Architecture: amd64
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

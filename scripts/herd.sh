#!/usr/bin/env bash
# Unpacks herd7, a checker of memory models, from Debian sid into ~/.cache/wallprof, and prints a folder for PATH.
# The system's packages stay as they are.
set -euo pipefail
# shellcheck source=scripts/debian.sh
. "$(dirname "$0")/debian.sh"

prefix=$cache/herd7
if [[ ! -d $prefix ]]; then
    echo "Unpacking herd7 in $prefix" >&2
    use_debian sid "$(dpkg --print-architecture)"
    download herdtools7 libc6 libgmp10
    unpack "$work/root"
    find "$work/root/usr/bin" -type f -not -name herd7 -delete
    loader=$(cd "$work/root" && echo usr/lib/*-linux-gnu/ld-linux*)
    mkdir "$work/root/path"
    cat >"$work/root/path/herd7" <<END
#!/bin/sh
exec "$prefix/$loader" --library-path "$prefix/${loader%/*}" "$prefix/usr/bin/herd7" \\
    -set-libdir "$prefix/usr/share/herdtools7/herd" "\$@"
END
    chmod +x "$work/root/path/herd7"
    mv -T "$work/root" "$prefix"
fi
echo "$prefix/path"

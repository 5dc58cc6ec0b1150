#!/usr/bin/env bash
# Unpacks an OpenJDK runtime for aarch64 and qemu-user from Debian sid into ~/.cache/wallprof, and prints a home whose programs
# run that JDK under qemu. The system's packages stay as they are, and the kernel needs no handler for Arm programs.
# Usage: arm-jdk.sh VERSION
set -euo pipefail
# shellcheck source=scripts/debian.sh
. "$(dirname "$0")/debian.sh"

version=${1:?usage: $0 VERSION}
prefix=$cache/jdk$version-aarch64

# The JDK's own folders, but with a script in place of each program.
write_home() {
    local root=$1 real=usr/lib/jvm/java-$version-openjdk-arm64 file flags
    mkdir -p "$root/home/bin"
    for file in "$root/$real"/*; do
        [[ $file == */bin ]] || ln -sr "$file" "$root/home/"
    done
    for file in "$root/$real"/bin/*; do
        # The JDK's helper for starting processes is an Arm program, which the kernel cannot run.
        flags=
        [[ $file != */java ]] || flags=-Djdk.lang.Process.launchMechanism=FORK
        cat >"$root/home/bin/${file##*/}" <<END
#!/bin/sh
# Under -Xcheck:jni the agent reads by process_vm_readv, which qemu-user lacks.
for argument; do
    shift
    [ "\$argument" = -Xcheck:jni ] || set -- "\$@" "\$argument"
done
exec "$prefix/usr/bin/qemu-aarch64" -L "$prefix" "$prefix/$real/bin/${file##*/}" $flags "\$@"
END
    done
    chmod +x "$root"/home/bin/*
}

if [[ ! -d $prefix ]]; then
    echo "Unpacking OpenJDK $version for aarch64 in $prefix" >&2
    host=$(dpkg --print-architecture)
    use_debian sid arm64 "$host"
    download "openjdk-$version-jre-headless" libc6 libstdc++6 libgcc-s1 zlib1g "qemu-user:$host"
    unpack "$work/root"
    find "$work/root/usr/bin" -name 'qemu-*' -not -name qemu-aarch64 -delete
    ln -s usr/lib "$work/root/lib"
    write_home "$work/root"
    mv -T "$work/root" "$prefix"
fi
echo "$prefix/home"

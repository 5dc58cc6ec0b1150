#!/usr/bin/env bash
# Installs wallprof from a copy of the tracked files in each way, and records a JVM with it outside the checkout.
# If TEST_MUSL is set, it also tests the tarball on musl, which takes a JDK from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/../.."

java=$1/bin/java
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r build/java-test "$work/classes"
mkdir "$work/clone"
git ls-files -z | xargs -0 cp -a --parents -t "$work/clone"
# With their times kept, the objects need not be compiled again. `make dist` compiles its own.
cp -a --parents build/{obj,gen} "$work/clone"
cd "$work"

fail() {
    echo "$0: $*" >&2
    exit 1
}

expect_in() {
    grep -qF -e "$2" "$1" || fail "'$2' is missing from $1"
}

# With the installation at the prefix $1: attaches, and loads the agent by itself.
check_installation() {
    local prefix=$work/$1 library pid
    rm -f ./*.collapsed
    coproc jvm { exec "$java" -cp classes Console; }
    pid=$!
    echo "Pools.park worker 2" >&"${jvm[1]}"
    read -r -u "${jvm[0]}" _ && read -r -u "${jvm[0]}" _
    "$prefix/bin/wallprof" record "$pid" -d 200ms -o attached.collapsed 2>log || fail "$(cat log)"
    echo "Console.exit 0" >&"${jvm[1]}"
    wait "$pid"
    expect_in attached.collapsed '[worker-*];java.lang.Thread.run'

    echo "Pools.park worker 2" | "$java" "-agentpath:$prefix/lib/wallprof/libwallprof.so=interval=1ms,file=a.collapsed" \
        -cp classes Console >log 2>&1
    expect_in a.collapsed '[main];Console.main'

    for library in pcre2 protobuf-c zlib xxhash libevent uthash gcc-runtime; do
        expect_in "$prefix/share/doc/wallprof/licences/$library.txt" Copyright
    done
    expect_in "$prefix/share/doc/wallprof/java-test/examples/Shop.java" "class Shop"
    expect_in "$prefix/share/bash-completion/completions/wallprof" "complete "
    zcat -f "$prefix"/share/man/man1/wallprof.1* >manual
    expect_in manual '\-\-memlimit SIZE'
    echo "$1: passed"
}

make -s -C clone -j2 install DESTDIR="$work/installed" PREFIX=/opt/wallprof
make -s -C clone -j2 dist deb MAINTAINER="${MAINTAINER:-wallprof test <root@localhost>}" >/dev/null
mkdir unpacked
tar -C unpacked --strip-components=1 -xzf clone/build/wallprof-*.tar.gz
mkdir -p debian/var/lib/dpkg
PATH=$PATH:/usr/sbin:/sbin dpkg --root="$work/debian" --log=/dev/null --force-not-root --force-depends \
    -i clone/build/wallprof_*.deb >log 2>&1 || fail "$(cat log)"
mv clone moved # so that nothing that was installed can depend on the checkout

check_installation installed/opt/wallprof
check_installation unpacked
check_installation debian/usr

file=unpacked/lib/wallprof/libwallprof.so
newest=$(objdump -T "$file" | grep -o 'GLIBC_[0-9.]\+' | sort -V | tail -n 1)
[[ $(printf '%s\n' "$newest" GLIBC_2.17 | sort -V | tail -n 1) == GLIBC_2.17 ]] || fail "$file needs $newest"
others=$(objdump -p "$file" | awk '$1 == "NEEDED" && $2 !~ /^lib(c|m|dl|pthread|rt)\.so/ { print $2 }')
[[ -z $others ]] || fail "$file needs $others"
expect_in unpacked/share/doc/wallprof/licences/musl.txt Copyright
[[ -z ${TEST_MUSL:-} ]] || "$checkout/tests/musl/run.sh" "$file" unpacked/bin/wallprof

# The static libraries bring these symbols too, so look at an object of our own.
for object in moved/build/{,dist/build/}obj/base/log.o; do
    nm -u "$object" >symbols
    expect_in symbols __stack_chk_fail
    expect_in symbols __vsnprintf_chk
done

make -s -C moved uninstall DESTDIR="$work/installed" PREFIX=/opt/wallprof
[[ -z $(find installed -type f) ]] || fail "uninstall left $(find installed -type f)"
echo "Packaging tests passed."

#!/usr/bin/env bash
# Copies into a folder the licences of the libraries that are linked in, from the Debian packages that supplied
# them. A missing licence is an error if NEED_LICENCES is set, and otherwise a warning.
set -euo pipefail
folder=$1

copy() {
    if [[ -f $2 ]]; then
        install -D -m 644 "$2" "$folder/$1.txt"
    else
        echo "$0: cannot find the licence of $1 at $2" >&2
        [[ -z ${NEED_LICENCES:-} ]]
    fi
}

copy pcre2 /usr/share/doc/libpcre2-dev/copyright
copy protobuf-c /usr/share/doc/libprotobuf-c-dev/copyright
copy zlib /usr/share/doc/zlib1g-dev/copyright
copy xxhash /usr/share/doc/libxxhash-dev/copyright
copy libevent /usr/share/doc/libevent-dev/copyright
copy uthash /usr/share/doc/uthash-dev/copyright
[[ -z ${MUSL:-} ]] || copy musl /usr/share/doc/musl/copyright
# libsupc++ and libgcc. Their notice states the exceptions that allow linking, and refers to the GPL's text.
copy gcc-runtime "/usr/share/doc/libstdc++-$("${CC:-cc}" -dumpversion)-dev/copyright"
copy gcc-runtime-GPL-3 /usr/share/common-licenses/GPL-3

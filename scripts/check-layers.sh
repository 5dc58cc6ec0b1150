#!/usr/bin/env bash
# Fails if the product's files depend on each other in a cycle or against the order of the folders, by an include or
# by a symbol. Run `make` first: the symbols come from the objects. docs/architecture.md describes the folders.
set -euo pipefail
cd "$(dirname "$0")/.."

# Each line is a folder, and the paths outside it that its files may use. Sub-folders inherit their folder's line.
allowed='
base
filter          base/
profile         base/ filter/regex filter/pool_name
jvmti           base/
analysis        base/ profile/ filter/regex
output          base/ profile/ analysis/
options         base/ filter/ output/format
input           base/ profile/ filter/ output/format output/pprof/schema
agent           base/ profile/ filter/ options/ jvmti/jvm
agent/control   output/ analysis/trigger/
cli             base/ profile/ filter/ options/ analysis/ output/ input/
'

# Each line is a folder and its parts, lowest first. A part may use only those before it. "." stands for the folder's
# other files, and a name that is no sub-folder for the module of that name.
order='
base    . memory
jvmti   jvm arch os env hotspot bytecode executors unwind request symbols vthread locks threads pauses fallback .
output  stream stack_numbering run_encoding text json trace pprof html .
input   reader pools pprof . combine
agent   sample request platform vthread hang engine recording control launch .
cli     util args attach cmd serve .
'

other_processor=aarch64
[[ $(uname -m) != aarch64 ]] || other_processor=x86_64
mapfile -t folders < <(awk 'NF && $1 !~ "/" { print $1 }' <<<"$allowed")
mapfile -t sources < <(find "${folders[@]}" -name '*.c' -not -path "*/$other_processor/*" | sort)

# Prints "include USER USED" and "symbol USER USED", for each pair of files.
dependencies() {
    grep -rE --include='*.[ch]' '^#include "[^"]*/' "${folders[@]}" | sed -E 's/^([^:]*):#include "([^"]*)".*/include \1 \2/'
    local objects=("${sources[@]/%.c/.o}")
    (cd build/obj && nm -A -g "${objects[@]}") | awk '
        { file = $1; sub(/\.o:.*/, ".c", file) }
        $(NF - 1) == "U" { uses[file, $NF] }
        $(NF - 1) != "U" { definer[$NF] = file }
        END {
            for (key in uses) {
                split(key, use, SUBSEP)
                if (use[2] in definer)
                    print "symbol", use[1], definer[use[2]]
            }
        }'
}

# A symbol is judged only inside its folder. Between folders the include decides, since a header such as jvmti/jvm.h
# stands for many files.
find_wrong_directions() {
    ALLOWED=$allowed ORDER=$order awk '
        function rank_of(path,    parts) {
            sub(/arch\/[^\/]*\/top_frame/, "unwind/top_frame", path) # the part of the walker that is kept by processor
            split(path, parts, "/")
            sub(/\..*/, "", parts[2])
            return (parts[1], parts[2]) in rank ? rank[parts[1], parts[2]] : rank[parts[1], "."]
        }
        function is_allowed(user, used,    key, rule) {
            for (key in permits) {
                split(key, rule, SUBSEP)
                if (index(user, rule[1] "/") == 1 && index(used, rule[2]) == 1)
                    return 1
            }
            return 0
        }
        BEGIN {
            for (i = split(ENVIRON["ALLOWED"], lines, "\n"); i > 0; i--)
                for (j = split(lines[i], words, " "); j > 1; j--)
                    permits[words[1], words[j]]
            for (i = split(ENVIRON["ORDER"], lines, "\n"); i > 0; i--)
                for (j = split(lines[i], words, " "); j > 1; j--)
                    rank[words[1], words[j]] = j
        }
        {
            split($2, user, "/")
            split($3, used, "/")
            if (user[1] == used[1] ? rank_of($3) > rank_of($2) : $1 == "include" && !is_allowed($2, $3))
                print $2 " may not use " $3 " (" $1 ")"
        }'
}

# Prints the files of each cycle among the dependencies of one kind.
find_cycles() {
    awk -v kind="$1" '$1 == kind { print $2, $3 }' | { tsort 2>&1 >/dev/null || true; } |
        sed "s/^tsort: .*input contains a loop:/a cycle by $1:/; s/^tsort: /    /"
}

# Treats x.h, x_internal.h, x.c and x.sig.c as one module. profile/model.h is the internal header of profile/profile.
as_modules() {
    sed -E 's/(_internal)?(\.sig)?\.[ch]( |$)/\3/g; s,profile/model,profile/profile,g'
}

all=$(dependencies | sort -u)
faults=$(
    find_wrong_directions <<<"$all"
    as_modules <<<"$all" | find_cycles include
    find_cycles symbol <<<"$all"
)
if [[ -n $faults ]]; then
    echo "$faults" >&2
    exit 1
fi

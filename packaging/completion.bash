# Completion for wallprof in bash. Commands and flags come from its --help.
# shellcheck shell=bash

_wallprof() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 help words word
    COMPREPLY=()
    for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
        if [[ $word == -- ]]; then
            [[ $previous != -- ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current")
            return
        fi
    done

    if ((COMP_CWORD == 1)); then
        words="$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p') --help --version"
    else
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
        if [[ $previous == --format ]]; then
            words="pprof collapsed html summary json trace"
        elif [[ $previous == --trigger ]]; then
            words="spike deadlock stuck saturated slower-than:"
        elif [[ $previous == --state ]]; then
            words="running blocked waiting sleeping io paused ready pinned unknown"
        elif grep -qE -e "^  (-., )?${previous//[^a-z-]/}(, --[a-z]+)? [A-Z,]+$" <<<"$help"; then
            return # the flag's value, for which bash offers files
        elif [[ $current == -* ]]; then
            words=$(sed -n 's/^  \(-., \)\?\(--[a-z]*\).*/\2/p' <<<"$help")
        elif [[ $help == *"JVM is a pid"* ]]; then
            # compgen expands its words, and anyone can choose the name of a main class.
            words=$("$program" list 2>/dev/null |
                awk 'NR > 1 { print $1; sub(/.*\//, "", $NF); if ($NF ~ /^[A-Za-z0-9_.-]+$/) print $NF }')
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _wallprof wallprof

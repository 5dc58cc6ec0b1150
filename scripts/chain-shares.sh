#!/usr/bin/env bash
# Records java-test/servers/TimedChain.java for 30 s with the default settings, and prints by how many points the shares
# of its chain's second hop are off. docs/waits.md has the figures.
set -euo pipefail
cd "$(dirname "$0")/.."

if (($# < 3)); then
    echo "usage: $0 platform|virtual QUICK_THREADS QUICK_HOLD_MS [JVM_FLAG]..." >&2
    exit 2
fi
make -s all
class_path=$(make -s print-server-class-path)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

coproc exec "${TEST_JDK:+$TEST_JDK/bin/}java" -Xmx256m "${@:4}" -cp "$class_path" Console
pid=$!
read -r -u "${COPROC[0]}"

# Leaves the method's result in $answer.
call() {
    echo "$*" >&"${COPROC[1]}"
    read -r -u "${COPROC[0]}" _ answer
}

call TimedChain.start "${@:1:3}"
sleep 3
call TimedChain.truth
build/wallprof record "$pid" --filter ^http- -d 30s -o "$work/a.json" >/dev/null 2>"$work/log" || { cat "$work/log" && false; }
call TimedChain.truth
read -r quick slow <<<"$answer"
echo Console.halt 0 >&"${COPROC[1]}"
wait "$pid"

jq -r --argjson quick "$quick" --argjson slow "$slow" '
    def share($pool): [.causes[0].waits_for[].waits_for[]? | select(.pool // "" | startswith($pool)) | .cause_percent] | add // 0;
    def line($pool; $truth): "\($pool) \($truth | round)%, off by \((share($pool) - $truth) * 10 | round / 10) points";
    line("quick"; $quick) + "; " + line("slow"; $slow)' "$work/a.json"

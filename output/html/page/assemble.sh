#!/usr/bin/env bash
# Prints page.html with its style and script inside, and their hashes in its Content-Security-Policy.
# The modules become one, so their top-level names must differ, and each import must be on one line.
# Lines that have only a comment are left out.
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")"

style=$(cat page.css)
comments='^ *(//.*|/\*\*(.*\*/)?|\*( .*|/)?)$'
script=$(sed -E -e '/^import .*;$/d' -e '/^export \{\};$/d' -e "\%$comments%d" -e 's/^export //' ./*/*.js ./*.js && echo 'main();')

hash_of() {
    local escapes
    escapes=$(printf '%s' "$1" | sha256sum | sed -e 's/ .*//' -e 's/../\\x&/g')
    printf '%b' "$escapes" | base64
}

while IFS= read -r line; do
    case $line in
    @STYLE@) printf '<style>%s</style>\n' "$style" ;;
    @SCRIPT@) printf '<script type="module">%s</script>\n' "$script" ;;
    *@STYLE_HASH@*) printf '%s\n' "${line/@STYLE_HASH@/$(hash_of "$style")}" ;;
    *@SCRIPT_HASH@*) printf '%s\n' "${line/@SCRIPT_HASH@/$(hash_of "$script")}" ;;
    *) printf '%s\n' "$line" ;;
    esac
done <page.html

# Functions that download and unpack Debian packages of any suite and processor. The system's packages stay as they are.
# Source this file. It sets cache, and work, a folder that is removed at exit.
# shellcheck shell=bash

cache=${XDG_CACHE_HOME:-$HOME/.cache}/wallprof
mkdir -p "$cache"
work=$(mktemp -d "$cache/debian.XXXXXX")
trap 'rm -rf "$work"' EXIT

# use_debian SUITE ARCHITECTURE...: gives apt a state of its own, with that suite from the mirror that the system uses.
# A package's name without an architecture means the first one.
use_debian() {
    local suite=$1 mirror
    shift
    # shellcheck disable=SC2016 # apt expands this
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$' || true)
    if [[ -z $mirror ]]; then
        echo "$0: apt's configuration names no Debian mirror" >&2
        exit 1
    fi
    mkdir -p "$work/lists/partial" "$work/empty"
    touch "$work/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$work/sources.list"
    cat >"$work/apt.conf" <<END
Dir::State::lists "$work/lists";
Dir::State::status "$work/status";
Dir::Cache "$work";
Dir::Etc::sourcelist "$work/sources.list";
Dir::Etc::sourceparts "$work/empty";
Acquire::Languages "none";
APT::Sandbox::User "$(id -un)";
APT::Architecture "$1";
APT::Architectures { $(printf '"%s"; ' "$@") };
END
    export APT_CONFIG=$work/apt.conf
    apt-get -qq --error-on=any update >&2
}

# Replaces the packages in $work with these.
download() {
    (cd "$work" && rm -f ./*.deb && apt-get -qq download "$@" >&2)
}

# Unpacks the packages in $work into a folder, and makes their absolute links point into that folder.
unpack() {
    local root=$1 file
    for file in "$work"/*.deb; do
        dpkg -x "$file" "$root"
    done
    find "$root" -type l -lname '/*' | while read -r file; do
        ln -sfnr "$root$(readlink "$file")" "$file"
    done
}

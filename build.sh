#!/usr/bin/env bash
# The one entry point. `./build.sh` builds build/perfdecode; `./build.sh VERB` runs scripts/VERB.sh.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# OSS-Fuzz copies this file to $SRC, beside the checkout, and runs it with no argument.
if [[ -n ${OUT:-} && -n ${LIB_FUZZING_ENGINE:-} && $# -eq 0 ]]; then
    for checkout in "$root" "$PWD" "${SRC:-$root}"/perfdecode "${SRC:-$root}"/*; do
        if [[ -f $checkout/fuzzers/oss-fuzz-build.sh ]]; then
            exec bash "$checkout/fuzzers/oss-fuzz-build.sh"
        fi
    done
    echo "build.sh: found no perfdecode checkout in $root, $PWD or \$SRC" >&2
    exit 1
fi

# The second line of each script says what its verb does.
usage() {
    echo "usage: ./build.sh [VERB [ARGUMENTS]]"
    for script in "$root"/scripts/*.sh; do
        [[ -x $script ]] || continue
        printf '  %-9s %s\n' "$(basename "$script" .sh)" "$(sed -n '2s/^# //p' "$script")"
    done
}

verb=${1:-build}
case $verb in
help | -h | --help) usage ;;
*)
    if [[ $verb == lib || $verb == */* || ! -f $root/scripts/$verb.sh ]]; then
        usage >&2
        exit 2
    fi
    exec bash "$root/scripts/$verb.sh" "${@:2}"
    ;;
esac

#!/usr/bin/env bash
# Fuzz, reproduce, minimise or measure coverage; --help lists the subcommands.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if [[ " $* " != *" --help "* && " $* " != *" -h "* ]]; then
    need_listed_packages "$ROOT/scripts/packages" "$ROOT/fuzzers/packages"
fi
PYTHONPATH=$ROOT exec python3 -B -m fuzzers.driver "$@"

#!/usr/bin/env bash
# Fuzz, reproduce, minimise or measure coverage; --help lists the subcommands.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if [[ " $* " != *" --help "* && " $* " != *" -h "* ]]; then
    # AFL++'s mutator and the seed writer come from the tests' build.
    need_listed_packages "$ROOT/scripts/packages" "$ROOT/tests/packages" "$ROOT/fuzzers/packages"
fi
PYTHONPATH=$ROOT exec python3 -B -m fuzzers.driver "$@"

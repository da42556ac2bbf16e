#!/usr/bin/env bash
# Build, then run the quick tests; --help lists the other suites.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

need_listed_packages "$ROOT/scripts/packages" "$ROOT/tests/packages"
export PYTHONPATH=$ROOT/tests PYTHONDONTWRITEBYTECODE=1

# Asking for the plan first also answers --help and wrong usage before anything is built.
plan=$(python3 -m runner --plan "$@")
if [[ $plan == usage:* ]]; then
    echo "$plan"
    exit 0
fi
mapfile -t suites <<<"$plan"

lists=()
for suite in "${suites[@]}"; do
    [[ ! -f $ROOT/tests/$suite/packages ]] || lists+=("$ROOT/tests/$suite/packages")
done
need_listed_packages /dev/null "${lists[@]}"
cmake_build "$BUILD" -DPD_TESTS=ON
exec python3 -m runner "$@"

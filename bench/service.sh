#!/usr/bin/env bash
# Measure the service with a small recording and a large one.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

need_packages curl python3 wrk
build_product
PYTHONPATH=$ROOT:$ROOT/tests exec python3 -B -m bench.service "$@"

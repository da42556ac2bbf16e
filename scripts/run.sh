#!/usr/bin/env bash
# Build, then run perfdecode with the arguments given.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

build_product
exec "$BUILD/perfdecode" "$@"

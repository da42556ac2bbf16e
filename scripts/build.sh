#!/usr/bin/env bash
# Build build/perfdecode (the default).
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

build_product

#!/usr/bin/env bash
# Prove that the code in proofs/ has no run-time error; --planted shows that each proof can fail.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

need_listed_packages "$ROOT/tests/proofs/packages"
mkdir -p "$BUILD"
export WHY3CONFIG=$BUILD/why3.conf
quietly why3 config detect
PYTHONPATH=$ROOT exec python3 -B "$ROOT/proofs/prove.py" "$@"

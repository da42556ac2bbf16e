#!/usr/bin/env bash
# Puts the benchmark's other peers into the current directory, each as a command.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

need_packages hotspot
ln -sf "$(dpkg -L hotspot | grep '/hotspot-perfparser$')" .

"$ROOT/tests/oracle/setup"
ln -sf "$BUILD/newest-perf/bin/perf" perf-newest

# Debian has no samply. Without it, its races are reported as not run.
if ! command -v samply >/dev/null && command -v micromamba >/dev/null; then
    echo "Fetching samply from conda-forge" >&2
    quietly micromamba create -y -p "$PWD/conda" -c conda-forge samply=0.13
    ln -sf conda/bin/samply .
fi

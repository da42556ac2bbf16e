#!/usr/bin/env bash
# Puts the benchmark's other peers into the current directory, each as a command.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

need_packages hotspot mmdebstrap
ln -sf "$(dpkg -L hotspot | grep '/hotspot-perfparser$')" .

# The newest perf comes from Debian unstable. It runs with the libraries from there, but sees this
# machine's files.
if [[ ! -x perf-newest ]]; then
    echo "Fetching perf from Debian unstable" >&2
    rm -rf unstable
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    apt-config dump Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until >apt.conf
    quietly mmdebstrap --variant=extract --aptopt=apt.conf --include=linux-perf unstable unstable "$mirror"
    libraries=$PWD/unstable/usr/lib/$(cc -print-multiarch)
    printf '#!/bin/sh\nexec %q --library-path %q %q "$@"\n' "$libraries"/ld-linux*.so.? "$libraries" \
        "$PWD/unstable/usr/bin/perf" >perf-newest
    chmod +x perf-newest
fi

# Debian has no samply. Without it, its races are reported as not run.
if ! command -v samply >/dev/null && command -v micromamba >/dev/null; then
    echo "Fetching samply from conda-forge" >&2
    quietly micromamba create -y -p "$PWD/conda" -c conda-forge samply=0.13
    ln -sf conda/bin/samply .
fi

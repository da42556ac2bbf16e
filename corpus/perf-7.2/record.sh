#!/usr/bin/env bash
# Makes this folder's recordings again, each with what perf itself reads from it. Run it as root,
# with perf 7.2. Private namespaces and an empty environment keep this machine's name and secrets
# out of them.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
if [[ ${1:-} != --inside ]]; then
    exec env -i PATH=/usr/bin:/bin HOME=/opt unshare --mount --uts bash "$here/record.sh" --inside
fi
hostname example
mount -t tmpfs none /opt
cd /opt
install "$here/../symbols/demo" .

options=(-q --no-bpf-event -N -F 997 -g)
perf record "${options[@]}" -e cpu-clock:u -z -m 4 -o compressed.data ./demo 10
perf record "${options[@]}" -e '{cpu-clock,page-faults}:Su' -o - ./demo 5 >group-pipe.data

for file in *.data; do
    perf script --no-inline -i "$file" >"$here/${file%.data}.script.txt"
    install -m 644 "$file" "$here/"
done

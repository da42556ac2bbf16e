#!/usr/bin/env bash
# Makes corpus/recordings again, with perf's own sample counts beside them. Run it as root.
# Private namespaces and an empty environment keep this machine's name and secrets out of them.
set -euo pipefail
corpus=$(cd "$(dirname "$0")" && pwd)
if [[ ${1:-} != --inside ]]; then
    exec env -i PATH=/usr/bin:/bin unshare --mount --uts bash "$corpus/record.sh" --inside
fi
hostname example
mount -t tmpfs none /opt
cd /opt
cp "$corpus/demo.c" .
cc -O0 -fno-omit-frame-pointer -pthread demo.c -o demo

record() {
    local name=$1
    shift
    HOME=/opt perf record -q --no-bpf-event -N -o "$name" "$@"
}
record example.data -e cpu-clock:u -F 997 -g ./demo 100
record compressed.data -e cpu-clock -F 997 -g -z -m 4 ./demo 30
record dwarf.data -e cpu-clock:u -F 997 --call-graph dwarf,1024 -m 8 ./demo 16
record group.data -e '{cpu-clock,page-faults}:S' -F 499 -d --sample-cpu ./demo 10
record tracepoint.data -e sched:sched_process_exec -e sched:sched_process_exit \
    -e sched:sched_process_fork sh -c './demo 1; ./demo 1'
record - -e cpu-clock -F 997 -g ./demo 10 >pipe.data
perf stat record -o stat.data -e task-clock,page-faults ./demo 1 2>/dev/null

for file in *.data; do
    echo "$file $(perf report -D -i "$file" 2>/dev/null | grep -ac 'PERF_RECORD_SAMPLE(' || true)"
done >"$corpus/sample-counts.txt"
install -m 644 ./*.data "$corpus/recordings/"
install -m 644 demo "$corpus/symbols/"

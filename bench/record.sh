#!/usr/bin/env bash
# Makes the benchmark's recordings in the current directory. SECONDS of 20 give a million samples.
set -euo pipefail
seconds=${1:?usage: record.sh SECONDS}

record() {
    local name=$1
    shift
    echo "Recording $name" >&2
    perf record -q -N -e cpu-clock -m 8M -o "$name.data" "$@"
}

cc -O1 -g -fno-omit-frame-pointer -pthread "$(dirname "$0")/load.c" -o load
record fp -F 25000 -g ./load "$seconds"
record fpz -F 25000 -g -z ./load "$seconds"
record dwarf -F 2000 --call-graph dwarf ./load $(((seconds + 3) / 4))
c++ -O2 -g -fno-omit-frame-pointer "$(dirname "$0")/inlined.cpp" -o inlined
record inlined -F 4000 --call-graph dwarf ./inlined $(((seconds + 3) / 4))
record small -F 1000 -g ./load 0.04

# Each file takes three short processes: the driver, the compiler and the assembler.
mkdir -p sources
for ((i = 0; i < seconds * 50; i++)); do
    printf '#include <stdio.h>\nint f(int n) { while (n--) printf("%%d", n * %d); return n; }\n' "$i" \
        >"sources/$i.c"
done
record build -F 10000 -g -a -- sh -c "cd sources && ls | xargs -n 1 -P $(nproc) cc -O2 -c"
rm -r sources

# Each round trip through the pipe makes about five events. `perf sched record` would take
# sched_waking, which perf 6.1's own `sched latency` ignores.
echo "Recording sched" >&2
perf record -q -N -a -m 4M -e sched:sched_switch,sched:sched_stat_runtime,sched:sched_wakeup \
    -o sched.data -- taskset -c 0 perf bench sched pipe -l $((seconds * 10000)) >/dev/null
echo "$seconds" >recorded

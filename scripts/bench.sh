#!/usr/bin/env bash
# Race perf and other peers on fresh recordings: all of it, or races, peers, release, floors, sizes, bundles, merging, or a command's name.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if [[ ${1:-} == -* ]]; then
    echo "usage: ./build.sh bench [races | peers | release | floors | sizes | bundles | merging | COMMAND]"
    echo "The recordings are kept in build/bench; remove that to record again."
    exit 0
fi
build_product
need_packages g++ linux-perf mawk python3 zstd
mkdir -p "$BUILD/bench"
cd "$BUILD/bench"
# perf keeps a cache in the home directory, and both programs would read it.
export HOME=$PWD PATH=$BUILD:$PWD:$PATH PYTHONDONTWRITEBYTECODE=1
if [[ ${1:-} == merging ]]; then
    [[ -f inlined ]] || c++ -O2 -g -fno-omit-frame-pointer "$ROOT/bench/inlined.cpp" -o inlined
else
    cc -O2 "$ROOT/bench/floor.c" -static -lzstd -o floor
    [[ ${1:-} == release ]] || "$ROOT/bench/peers.sh"
    [[ -f sched.data && -f recorded ]] || "$ROOT/bench/record.sh" 20
fi
PYTHONPATH=$ROOT exec python3 -m bench.compare "$@"

#!/usr/bin/env bash
# Race perf and other peers on fresh recordings: all of it, or races, peers, floors, sizes, bundles, or a command's name.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

if [[ ${1:-} == -* ]]; then
    echo "usage: ./build.sh bench [races | peers | floors | sizes | bundles | COMMAND]"
    echo "The recordings are kept in build/bench; remove that to record again."
    exit 0
fi
build_product
need_packages g++ linux-perf mawk python3 zstd
mkdir -p "$BUILD/bench"
cd "$BUILD/bench"
# perf keeps a cache in the home directory, and both programs would read it.
export HOME=$PWD PATH=$BUILD:$PWD:$PATH PYTHONDONTWRITEBYTECODE=1
cc -O2 "$ROOT/bench/floor.c" -static -lzstd -o floor
"$ROOT/bench/peers.sh"
[[ -f inlined.data && -f recorded ]] || "$ROOT/bench/record.sh" 20
PYTHONPATH=$ROOT exec python3 -m bench.compare "$@"

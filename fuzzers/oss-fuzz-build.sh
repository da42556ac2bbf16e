#!/usr/bin/env bash
# The build under OSS-Fuzz's contract; build.sh hands over to it. It installs nothing. It reads CC,
# CXX, CFLAGS, CXXFLAGS, LIB_FUZZING_ENGINE, SANITIZER, SRC and WORK, and fills OUT.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=${WORK:-$root/build}/oss-fuzz
mkdir -p "$work" "$OUT"

sources=
for candidate in "${SRC:-}" "$root/build/sources"; do
    [[ $sources || ! -f $candidate/libarchive/libarchive/archive.h ]] || sources=$candidate
done
if [[ ${SANITIZER:-} == memory && ! $sources ]]; then
    echo "MSan needs the libraries from source: run fuzzers/fetch-sources.sh \"\$SRC\"" >&2
    exit 1
fi
[[ $sources ]] || echo "The libraries are not instrumented; see fuzzers/fetch-sources.sh" >&2

export AFL_LLVM_DENYLIST=$root/fuzzers/harness/uninstrumented.txt AFL_QUIET=1

# CMake reads the compilers and their flags only once, so a change of them starts afresh.
settings="$root ${CC:-} ${CXX:-} ${CFLAGS:-} ${CXXFLAGS:-} $LIB_FUZZING_ENGINE $sources"
if [[ ! -f $work/settings || $(<"$work/settings") != "$settings" ]]; then
    rm -rf "$work"
    generator="Unix Makefiles"
    ! command -v ninja >/dev/null || generator=Ninja
    # -w: a warning that is new in tomorrow's clang must not stop the fuzzing.
    cmake -S "$root" -B "$work" -G "$generator" -DCMAKE_BUILD_TYPE=None -DPD_FUZZ=ON \
        -DCMAKE_C_FLAGS="${CFLAGS:-} -w" -DPD_FUZZ_ENGINE="$LIB_FUZZING_ENGINE" \
        -DPD_LIBRARY_SOURCES="$sources"
    echo "$settings" >"$work/settings"
fi

# ccache must also know what instruments the code but is on no command line: the list of what is
# left out, AFL++'s variables, and the clang behind AFL++'s wrapper.
{
    cat "$AFL_LLVM_DENYLIST"
    env | grep '^AFL_' | grep -v '^AFL_LLVM_DENYLIST=' | sort
    clang --version 2>/dev/null || true
} >"$work/instrumentation"
export CCACHE_EXTRAFILES=$work/instrumentation

# FUZZ_TARGETS may name some of the targets.
read -ra names <<<"${FUZZ_TARGETS:-}"
goals=("${names[@]/#/fuzz_}")
cmake --build "$work" --parallel "$(nproc)" --target "${goals[@]:-fuzzers}"
PYTHONPATH=$root python3 -B -m fuzzers.driver.package "$work/fuzzers" "$OUT" "${names[@]}"

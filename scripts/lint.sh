#!/usr/bin/env bash
# Check the FILEs given, or all, with every linter or with --tool NAME.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

tools=(clang-format shellcheck mypy clang clang-tidy)
if [[ ${1:-} == --tool ]]; then
    tools=("$2")
    shift 2
fi
need_listed_packages "$ROOT/scripts/packages" "$ROOT/tests/packages" "$ROOT/tests/lint/packages"

cd "$ROOT"
if (($#)); then
    mapfile -t files < <(cd "$OLDPWD" && find "$@" -type f -exec realpath --relative-to "$ROOT" {} +)
else
    mapfile -t files < <(find . \( -name .git -o -path './build' -o -path './build-*' \
        -o -path ./corpus -o -name node_modules \) -prune -o -type f -printf '%P\n' | sort)
fi

matching() {
    printf '%s\n' "${files[@]}" | grep -E "$1" || true
}

shell_scripts() {
    matching '\.(sh|bash)$'
    matching '(^|/)[^./]+$' | xargs -r grep -lE '^#!/.*\b(ba)?sh$' || true
}

lint_clang-format() {
    matching '\.[ch]$' | xargs -r clang-format --dry-run -Werror
}

lint_shellcheck() {
    shell_scripts | xargs -r shellcheck -x
}

lint_mypy() {
    matching '\.py$' | { grep -vE '(^|/)test_[^/]*$' || true; } |
        MYPYPATH=tests xargs -r mypy --strict --explicit-package-bases --no-error-summary \
            --cache-dir "$BUILD/mypy"
}

lint_clang() {
    PERFDECODE_WERROR=ON cmake_build "$BUILD/clang" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug product
}

lint_clang-tidy() {
    cmake_build "$BUILD" -DPD_TESTS=ON product || return
    matching '\.c$' | PYTHONPATH=$ROOT xargs -r python3 -B -m scripts.tidy
}

status=0
for tool in "${tools[@]}"; do
    "lint_$tool" || status=1
done
((status == 0))

#!/usr/bin/env bash
# Check the FILEs given, or all, with every linter or with --tool NAME.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

tools=(clang-format shellcheck mypy flake8 eslint clang clang-tidy)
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

# newer PATTERN: the matching files that are not in the list of older ones.
newer() {
    matching "$1" | grep -vxFf tests/lint/older-files || true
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

lint_flake8() {
    newer '\.py$' | xargs -r flake8
}

lint_eslint() {
    local scripts
    mapfile -t scripts < <(newer '\.[cm]?js$')
    ((${#scripts[@]})) || return 0
    need_npm_packages eslint eslint@9.9.1 @eslint/js@9.9.1 globals@15.9.0
    NODE_PATH=$BUILD/eslint/node_modules "$BUILD/eslint/node_modules/.bin/eslint" --max-warnings 0 "${scripts[@]}"
}

lint_clang() {
    PERFDECODE_WERROR=ON cmake_build "$BUILD/clang" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug product
}

lint_clang-tidy() {
    cmake_build "$BUILD" -DPD_TESTS=ON product
    matching '\.c$' | PYTHONPATH=$ROOT xargs -r python3 -B -m scripts.tidy
}

status=0
for tool in "${tools[@]}"; do
    # Not `lint_$tool || ...`, in which the function would go on after a step has failed.
    set +e
    (
        set -e
        "lint_$tool"
    )
    status=$((status | $?))
done
((status == 0))

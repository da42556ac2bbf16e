# shellcheck shell=bash
# Sourced by every script. Its functions write to standard error only, and never read standard input.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=$ROOT/build
# Downloads, and the checks that have passed. Every checkout shares them.
export PERFDECODE_CACHE=${PERFDECODE_CACHE:-${XDG_CACHE_HOME:-${HOME:-$BUILD}/.cache}/perfdecode}

die() {
    echo "build.sh: $*" >&2
    exit 1
}

# need_packages PACKAGE...: installs those that are missing, or says how to.
need_packages() {
    local package installed missing=() as_root=()
    # Elsewhere than on Debian and its kin, CMake names whatever is missing.
    command -v dpkg-query >/dev/null || return 0
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)); then
        as_root=(sudo -n)
        sudo -n true 2>/dev/null || die "some packages are missing. Install them with:
    sudo apt-get update && sudo apt-get install ${missing[*]}"
    fi
    echo "Installing ${missing[*]}" >&2
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    # One unreachable source fails the update, though the others may have all that we need.
    "${apt[@]}" update </dev/null >&2 || true
    quietly "${apt[@]}" install -y --no-install-recommends --no-upgrade "${missing[@]}"
}

# need_listed_packages FILE...: the same, for files that list one package a line.
need_listed_packages() {
    local packages
    mapfile -t packages < <(sed -e 's/ *#.*//' -e '/^$/d' "$@" | sort -u)
    ((${#packages[@]} == 0)) || need_packages "${packages[@]}"
}

need_build_packages() {
    need_listed_packages "$ROOT/scripts/packages"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        echo "$output" >&2
        return 1
    }
}

# cmake_build DIRECTORY [-DNAME=VALUE...] [TARGET...]: configures when needed, then builds.
# With PERFDECODE_WERROR=ON in the environment, warnings are errors.
cmake_build() {
    local directory=$1 argument options=() targets=() stale=
    shift
    for argument in "-DPD_WERROR=${PERFDECODE_WERROR:-OFF}" "$@"; do
        if [[ $argument == -D* ]]; then
            options+=("$argument")
            argument=${argument#-D}
            grep -qsx -- "${argument%%=*}:[A-Z]*=${argument#*=}" "$directory/CMakeCache.txt" || stale=1
        else
            targets+=(--target "$argument")
        fi
    done
    mkdir -p "$directory"
    (
        flock 9 # both ends of a pipeline may be `./build.sh run`
        # A cache is of no use once the checkout has been moved or copied.
        if ! grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$ROOT" "$directory/CMakeCache.txt" ||
            [[ ! -f $directory/build.ninja ]]; then
            rm -rf "$directory/CMakeCache.txt" "$directory/CMakeFiles"
            echo "Building in ${directory#"$PWD"/}" >&2
            stale=1
        fi
        if [[ $stale ]]; then
            quietly cmake -G Ninja -S "$ROOT" -B "$directory" "${options[@]}" || exit 1
        fi
        NINJA_STATUS="built: " quietly cmake --build "$directory" "${targets[@]}" 2>&1 |
            sed "/^built: /d" >&2
    ) 9>"$directory/.lock"
}

# Builds the executables that users run, into build/.
build_product() {
    need_build_packages
    cmake_build "$BUILD" product
}

# cached NAME KEY COMMAND...: makes build/NAME a link to a folder in the cache, which COMMAND gets as
# its last argument and fills. It is filled again when KEY or COMMAND changes, and after a week,
# so that tests do not go on passing with old downloads.
cached() {
    local link=$BUILD/$1 folder=$PERFDECODE_CACHE/downloads/$1 key
    key=$(sha256sum <<<"${*//"$ROOT"/}")
    mkdir -p "${link%/*}" "${folder%/*}"
    (
        flock 9
        if ! grep -qsxF "$key" "$folder/.key" || [[ $(find "$folder/.key" -mtime +6) ]]; then
            rm -rf "$folder"
            "${@:3}" "$folder"
            echo "$key" >"$folder/.key"
        fi
        if [[ $(readlink "$link") != "$folder" ]]; then
            rm -rf "$link"
            ln -s "$folder" "$link"
        fi
    ) 9>"$folder.lock"
}

# need_npm_packages NAME PACKAGE@VERSION...: provides them in build/NAME/node_modules.
need_npm_packages() {
    command -v npm >/dev/null || need_packages npm
    cached "$1" "" quietly npm install --ignore-scripts --no-audit --no-fund "${@:2}" --prefix
}

# need_conda_packages NAME PACKAGE...: provides their programs in build/NAME/bin.
need_conda_packages() {
    cached "$1" "" quietly micromamba create -y -c conda-forge "${@:2}" -p
}

# Provides build/sources. An update of a library that we link fetches its source again.
need_library_sources() {
    local linked versions
    mapfile -t linked < <(grep -e '-dev$' "$ROOT/scripts/packages")
    versions=$(dpkg-query -W "${linked[@]}" 2>/dev/null || true)
    cached sources "$versions $(<"$ROOT/fuzzers/fetch-sources.sh")" "$ROOT/fuzzers/fetch-sources.sh"
}

# apt_sources TYPE PATTERN: prints, as lines of TYPE (deb or deb-src), those of this machine's
# package sources whose release matches the extended PATTERN.
apt_sources() {
    # shellcheck disable=SC2016 # apt expands them
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Created-By: Packages' | sed -nE "s/^[^ ]+ ($2) (main|universe)\$/$1 &/p" | sort -u |
        grep . || die "apt has no source for $2"
}

# private_apt DIRECTORY ARGUMENT...: apt-get with DIRECTORY/sources.list, and with its state there.
private_apt() {
    local state=$1
    shift
    mkdir -p "$state"/{lists/partial,cache/archives/partial}
    apt-get -qq -o Dir::State::Lists="$state/lists" -o Dir::State::Status=/dev/null \
        -o Dir::Cache="$state/cache" -o Dir::Etc::SourceList="$state/sources.list" \
        -o Dir::Etc::SourceParts=/dev/null -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Languages=none "$@" </dev/null
}

# shellcheck shell=bash
# What the packages, the image and a release share. Sourced after scripts/lib.sh.

project_version() {
    sed -n 's/^#define PD_VERSION "\(.*\)"$/\1/p' "$ROOT/decoder/include/perfdecode/host.h"
}

# Prints this version's section of the changelog, without its heading.
release_notes() {
    awk -v heading="## $(project_version)" '/^## / { inside = $0 == heading; next } inside' "$ROOT/CHANGELOG.md"
}

# stage DIRECTORY: builds for /usr and installs there, with the notices of what is linked statically.
stage() {
    need_build_packages
    cmake_build "$BUILD/staged" -DCMAKE_INSTALL_PREFIX=/usr
    rm -rf "$1"
    DESTDIR=$1 quietly cmake --install "$BUILD/staged" --strip
    # shellcheck disable=SC2046 # one word for each package
    add_notices "$1" $(static_packages)
}

# Names the Debian packages that hold these files, which dpkg may know with or without /usr.
packages_of() {
    local file
    for file; do
        file=$(realpath "$file")
        dpkg-query -S "$file" 2>/dev/null || dpkg-query -S "${file#/usr}"
    done | cut -d: -f1 | sort -u
}

# Asks the linker's own map, so that the list cannot fall behind the build.
static_packages() {
    local archives
    mapfile -t archives < <(grep -o '^/[^(]*\.a(' "$BUILD/staged/perfdecode.map" | tr -d '(' | sort -u)
    packages_of "${archives[@]}"
}

# add_notices DIRECTORY PACKAGE...
add_notices() {
    local notices=$1/usr/share/doc/perfdecode/notices package
    shift
    (($#)) || die "found no library to give notice of"
    mkdir -p "$notices"
    for package; do
        cp "/usr/share/doc/$package/copyright" "$notices/$package"
    done
    dpkg-query -W -f '${source:Package}=${source:Version}\n' "$@" >>"$notices/VERSIONS"
    sort -u -o "$notices/VERSIONS" "$notices/VERSIONS"
}

#!/usr/bin/env bash
# fetch-sources.sh DIRECTORY: unpacks the sources of the libraries that we link there, from this
# system's own distribution, for builds that cannot use its binaries: fuzzers and other CPUs.
# It changes nothing outside DIRECTORY. Most lack the distribution's patches: tests only.
set -euo pipefail

directory=$(realpath -m "$1")
mkdir -p "$directory"
exec 9<"$directory"
flock 9 # two suites may ask at once
packages=(bzip2 cmocka libarchive libiberty libzstd xz-utils zlib)
! grep -qsxF "${packages[*]}" "$directory/.complete" || exit 0
apt=$directory/apt
mkdir -p "$apt"/{lists/partial,cache/archives/partial}
touch "$apt/status"

# shellcheck source=/dev/null
codename=$(source /etc/os-release && echo "$VERSION_CODENAME")
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' "Release: $codename" | sed -n 1p)
[[ $mirror ]] || {
    echo "fetch-sources.sh: apt knows no mirror of $codename; run apt-get update" >&2
    exit 1
}
components=main
[[ $mirror != *ubuntu* ]] || components+=" universe"
echo "deb-src $mirror $codename $components" >"$apt/sources.list"

private_apt() {
    apt-get -qq -o Dir::State::Lists="$apt/lists" -o Dir::State::Status="$apt/status" \
        -o Dir::Cache="$apt/cache" -o Dir::Etc::SourceList="$apt/sources.list" \
        -o Dir::Etc::SourceParts=/dev/null -o APT::Sandbox::User="$(id -un)" "$@" >/dev/null
}

private_apt update
cd "$apt"
for package in "${packages[@]}"; do
    private_apt source --download-only --only-source "$package"
    into=$directory/${package/libzstd/zstd}
    rm -rf "$into"
    mkdir "$into"
    tar -xf "$(compgen -G "${package}_*.orig.tar.*" | grep -v '\.asc$')" -C "$into" --strip-components 1
done

# Without its security fixes, a fuzzer would only find again the bugs that are known.
tar -xf libarchive_*.debian.tar.* -C "$directory/libarchive"
cd "$directory/libarchive"
sed -e 's/ *#.*//' -e '/^$/d' debian/patches/series | while read -r name _; do
    patch --silent -p1 -i "debian/patches/$name"
done
rm -rf "$apt"
echo "${packages[*]}" >"$directory/.complete"

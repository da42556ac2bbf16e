#!/usr/bin/env bash
# fetch-sources.sh DIRECTORY: unpacks the sources of the libraries that we link there, from this
# system's own distribution, for builds that cannot use its binaries: fuzzers and other CPUs.
# It changes nothing outside DIRECTORY. Each gets the distribution's security updates and patches,
# without which a fuzzer would only find again the bugs that are known.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

directory=$(realpath -m "$1")
mkdir -p "$directory"
exec 9<"$directory"
flock 9 # two suites may ask at once
wanted=$(sha256sum <"${BASH_SOURCE[0]}")
! grep -qsxF "$wanted" "$directory/.complete" || exit 0

# A mirror may list an update before it has the files.
download_newest() {
    local download=(private_apt "$downloads" source --download-only --only-source)
    "${download[@]}" "$1" >/dev/null && return
    echo "fetch-sources.sh: taking $1 without its latest update, which the mirror lacks" >&2
    rm -f "$1"_*
    "${download[@]}" "$1/$codename" >/dev/null
}

unpack() {
    local into=$directory/${1/libzstd/zstd} name
    rm -rf "$into"
    mkdir "$into"
    tar -xmf "$(compgen -G "$1_*.orig.tar.*" | grep -v '\.asc$')" -C "$into" --strip-components 1
    tar -xmf "$1"_*.debian.tar.* -C "$into"
    [[ -f $into/debian/patches/series ]] || return 0
    sed -e 's/ *#.*//' -e '/^$/d' "$into/debian/patches/series" | while read -r name _; do
        patch --silent --force -p1 -d "$into" -i "debian/patches/$name"
    done
}

downloads=$directory/apt
rm -rf "$downloads"
mkdir "$downloads"
# shellcheck source=/dev/null
codename=$(source /etc/os-release && echo "$VERSION_CODENAME")
apt_sources deb-src "$codename(-updates|-security)?" >"$downloads/sources.list"
private_apt "$downloads" update
cd "$downloads"
for package in bzip2 cmocka libarchive libdeflate libiberty libzstd xz-utils zlib; do
    download_newest "$package"
    unpack "$package"
done
rm -rf "$downloads"
echo "$wanted" >"$directory/.complete"

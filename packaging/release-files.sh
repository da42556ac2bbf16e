#!/usr/bin/env bash
# Writes a tar to standard output, with the two packages and an archive of the static executable.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

package=$("$ROOT/build.sh" package)
name=$(basename "$package" .deb)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The licences of what is linked in go wherever the executable does.
dpkg-deb --extract "$package" installed
mkdir "$name"
cp -r installed/usr/{bin/perfdecode,share/doc/perfdecode/{LICENSE,NOTICES.md,notices}} "$name"
cp -rL /usr/share/common-licenses "$name/notices"
tar -czf "$name.static.tar.gz" "$name"

tar -c "$name.static.tar.gz" -C "$BUILD" "$name.deb" "${name/perfdecode/perfdecode-dev}.deb"

#!/usr/bin/env bash
# Makes all the files of the container image, in build/image-root.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
# shellcheck source=packaging/stage.sh
source "$ROOT/packaging/stage.sh"

staged=$BUILD/image-staged
image=$BUILD/image-root
stage "$staged"
rm -rf "$image"
mkdir -p "$image"/{data,var,usr/share}
mkdir -m 1777 "$image"/{tmp,var/tmp}
(cd "$staged" && cp -r --parents usr/{bin,libexec} usr/share/doc/perfdecode/{LICENSE,NOTICES.md,notices} "$image")

mapfile -t libraries < <(ldd "$image/usr/libexec/perfdecode/perfdecode-serve" | grep -o '/[^ ]*')
cp -L --parents "${libraries[@]}" "$image"
mapfile -t packages < <(packages_of "${libraries[@]}")
add_notices "$image" "${packages[@]}"
cp -r /usr/share/common-licenses "$image/usr/share"

#!/usr/bin/env bash
# Make a Debian package in build/, and print its path.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=packaging/stage.sh
source "$ROOT/packaging/stage.sh"

umask 022
need_packages dpkg-dev
tree=$BUILD/deb/debian/perfdecode
stage "$tree"
gzip -9n "$tree/usr/share/man/man1/perfdecode.1"
cat "$ROOT/LICENSE" <(echo) "$ROOT/NOTICES.md" >"$tree/usr/share/doc/perfdecode/copyright"

version=$("$tree/usr/bin/perfdecode" --version | cut -d' ' -f2)
architecture=$(dpkg --print-architecture)
mkdir "$tree/DEBIAN"
echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
touch "$BUILD/deb/debian/control" # dpkg-shlibdeps insists on one
depends=$(cd "$BUILD/deb" && dpkg-shlibdeps -O "$tree/usr/libexec/perfdecode/perfdecode-serve" \
    "$(find "$tree" -type f -name "libperfdecode.so.*")")

cat >"$tree/DEBIAN/control" <<END
Package: perfdecode
Version: $version
Architecture: $architecture
Maintainer: The perfdecode authors
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: ${depends#*=}
Suggests: debuginfod, libiberty-dev, liblzma-dev, libzstd-dev, zlib1g-dev
Built-Using: $(sed 's/=\(.*\)/ (= \1)/' "$tree/usr/share/doc/perfdecode/notices/VERSIONS" | paste -sd, | sed 's/,/, /g')
Section: devel
Priority: optional
Description: sandboxed reader of Linux perf.data recordings
 Decodes untrusted or damaged perf recordings inside a seccomp sandbox, and
 gives summaries, stacks, flame graphs, pprof profiles and repaired files.
 Includes the upload service, and the C library with its headers. The option
 --debuginfod needs debuginfod, and programs that link the library statically
 need the other suggested packages.
END
(cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

package=$BUILD/perfdecode_${version}_$architecture.deb
quietly dpkg-deb --root-owner-group --build "$tree" "$package"
echo "$package"

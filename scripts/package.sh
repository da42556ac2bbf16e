#!/usr/bin/env bash
# Make the Debian packages in build/, and print the path of perfdecode, or with --dev that of perfdecode-dev.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=packaging/stage.sh
source "$ROOT/packaging/stage.sh"

case $* in
"") wanted=perfdecode ;;
--dev) wanted=perfdecode-dev ;;
*) die "usage: ./build.sh package [--dev]" ;;
esac

umask 022
need_packages dpkg-dev
version=$(project_version)
architecture=$(dpkg --print-architecture)
trees=$BUILD/deb/debian
main=$trees/perfdecode
dev=$trees/perfdecode-dev

path_of() {
    echo "$BUILD/${1}_${version}_$architecture.deb"
}

comma_separated() {
    paste -sd, | sed 's/,/, /g'
}

# make_package NAME: packs that tree. Standard input has the control fields that are its own.
make_package() {
    local tree=$trees/$1
    mkdir -p "$tree/DEBIAN" "$tree/usr/share/doc/$1"
    cat "$ROOT/LICENSE" <(echo) "$ROOT/NOTICES.md" >"$tree/usr/share/doc/$1/copyright"
    {
        echo "Package: $1"
        echo "Version: $version"
        echo "Architecture: $architecture"
        echo "Maintainer: The perfdecode authors"
        echo "Installed-Size: $(du -sk "$tree/usr" | cut -f1)"
        echo "Priority: optional"
        cat
    } >"$tree/DEBIAN/control"
    (cd "$tree" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
    quietly dpkg-deb --root-owner-group --build "$tree" "$(path_of "$1")"
}

move_development_files() {
    local path
    rm -rf "$dev"
    (cd "$main" && find usr/include usr/lib \( -name include -o -name pkgconfig -o -name libperfdecode.a \
        -o -name libperfdecode.so \) -prune) | while read -r path; do
        mkdir -p "$dev/${path%/*}"
        mv "$main/$path" "$dev/$path"
    done
}

# Names the packages of the libraries that perfdecode-static.pc asks for.
development_dependencies() {
    local description name files=()
    description=$(find "$dev" -name perfdecode-static.pc -exec cat {} +)
    while read -r name; do
        files+=("$(cc -print-file-name="pkgconfig/$name.pc")")
    done < <(sed -n 's/^Requires://p' <<<"$description" | xargs -n1)
    while read -r name; do
        files+=("$(cc -print-file-name="lib$name.a")")
    done < <(grep -oP ' -l\K\S+' <<<"$description")
    packages_of "${files[@]}"
}

stage "$main"
move_development_files
find "$dev" -name libperfdecode.a -exec strip --strip-debug {} +
gzip -9n "$main/usr/share/man/man1/perfdecode.1"
install -D -m 644 -t "$main/usr/lib/systemd/system" "$ROOT/packaging/perfdecode.service"
install -D -t "$main/DEBIAN" "$ROOT"/packaging/deb/*
echo "activate-noawait ldconfig" >"$main/DEBIAN/triggers"

touch "$trees/control" # dpkg-shlibdeps insists on one
depends=$(cd "$BUILD/deb" && dpkg-shlibdeps -O "$main/usr/libexec/perfdecode/perfdecode-serve" \
    "$(find "$main" -type f -name "libperfdecode.so.*")")
make_package perfdecode <<END
Section: devel
Depends: ${depends#*=}
Suggests: debuginfod, perfdecode-dev
Built-Using: $(sed 's/=\(.*\)/ (= \1)/' "$main/usr/share/doc/perfdecode/notices/VERSIONS" | comma_separated)
Description: sandboxed reader of Linux perf.data recordings
 Decodes untrusted or damaged perf recordings inside a seccomp sandbox, and
 gives summaries, stacks, flame graphs, pprof profiles and repaired files.
 Includes the shared library, and the upload service with a systemd unit that
 is not enabled. The option --debuginfod needs debuginfod.
END

depends=$(development_dependencies | comma_separated)
make_package perfdecode-dev <<END
Section: libdevel
Source: perfdecode
Depends: perfdecode (= $version), $depends
Breaks: perfdecode (<< 0.3.0)
Replaces: perfdecode (<< 0.3.0)
Description: sandboxed reader of Linux perf.data recordings - development files
 The headers, static library and pkg-config files of libperfdecode, which is
 the decoder without the sandbox.
END

path_of "$wanted"

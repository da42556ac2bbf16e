#!/usr/bin/env bash
# Make the files of release TAG for this architecture, in FOLDER or build/release. Needs Docker.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
# shellcheck source=packaging/stage.sh
source "$ROOT/packaging/stage.sh"

(($# == 1 || $# == 2)) || die "usage: ./build.sh release TAG [FOLDER]"
version=$(project_version)
[[ $1 == "v$version" ]] || die "the tag is $1, but this is version $version, whose tag is v$version"
[[ $(release_notes) ]] || die "CHANGELOG.md has no section for $version"
command -v docker >/dev/null || die "a release needs docker"
folder=${2:-$BUILD/release}
image=perfdecode:$version
mkdir -p "$folder"

# Everything comes from the Dockerfile's one build, so it has the same programs, linked for Debian 12.
docker build --target build --tag "$image-build" "$ROOT" >&2
docker run --rm "$image-build" bash packaging/release-files.sh | tar -x --no-same-owner -C "$folder"

revision=$(git -C "$ROOT" rev-parse HEAD)
labels=("revision=$revision" "created=$(git -C "$ROOT" show --no-patch --format=%cI)")
if [[ ${PERFDECODE_SOURCE_URL:-} ]]; then
    labels+=({source,url}"=$PERFDECODE_SOURCE_URL" "documentation=$PERFDECODE_SOURCE_URL/blob/$1/docs/docker.md")
fi
docker build "${labels[@]/#/--label=org.opencontainers.image.}" --tag "$image" "$ROOT" >&2
# This fails if the sandbox does not work on this architecture.
docker run --rm -i --network none "$image" check - <"$ROOT/corpus/recordings/example.data" >&2
architecture=$(docker image inspect --format '{{.Architecture}}' "$image")
docker save "$image" | gzip -n >"$folder/perfdecode_${version}_$architecture.image.tar.gz"

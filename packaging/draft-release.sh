#!/usr/bin/env bash
# draft-release.sh TAG FOLDER: drafts a GitHub release with these files, their checksums and the changelog's notes.
# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"
# shellcheck source=packaging/stage.sh
source "$ROOT/packaging/stage.sh"

tag=$1
cd "$2"
sha256sum perfdecode* >SHA256SUMS
# The changelog's links are relative, and would lead nowhere from the release's page.
release_notes | sed -E "s,\]\(([^):]+)\),]($PERFDECODE_SOURCE_URL/blob/$tag/\1),g" |
    gh release create "$tag" --draft --verify-tag --title "perfdecode ${tag#v}" --notes-file - perfdecode* SHA256SUMS

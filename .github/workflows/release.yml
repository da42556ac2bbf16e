name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  PERFDECODE_SOURCE_URL: ${{ github.server_url }}/${{ github.repository }}
jobs:
  build:
    # Each architecture has a machine of its own, since the sandbox does not start under emulation.
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ./build.sh release "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: build/release/
          if-no-files-found: error
  draft:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: build/release
          merge-multiple: true
      - run: bash packaging/draft-release.sh "$GITHUB_REF_NAME" build/release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

name: Keep a build, so that pull requests can tell old crashes from new
on:
  push:
    branches: [main]
permissions: read-all
jobs:
  build:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        sanitizer: [address, undefined, memory]
    steps:
      # The actions read .clusterfuzzlite/project.yaml from the workspace before they clone.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
          upload-build: true

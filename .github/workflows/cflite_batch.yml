name: Fuzz in batches
on:
  schedule:
    - cron: '17 */6 * * *'
  workflow_dispatch:
permissions: read-all
jobs:
  fuzz:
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
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
          mode: batch
          fuzz-seconds: 3600
          report-timeouts: true
          report-ooms: true

name: Prune the corpus and measure coverage
on:
  schedule:
    - cron: '47 2 * * *'
  workflow_dispatch:
permissions: read-all
jobs:
  prune:
    runs-on: ubuntu-latest
    steps:
      # The actions read .clusterfuzzlite/project.yaml from the workspace before they clone.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: address
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: address
          mode: prune
          fuzz-seconds: 600
  coverage:
    runs-on: ubuntu-latest
    steps:
      # The actions read .clusterfuzzlite/project.yaml from the workspace before they clone.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: coverage
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: coverage
          mode: coverage
          fuzz-seconds: 600

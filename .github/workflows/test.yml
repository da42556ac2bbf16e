name: Test
on:
  push:
    branches: [main]
  pull_request:
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
permissions:
  contents: read
jobs:
  suites:
    name: ${{ matrix.suites }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    # The suites install Debian 12's packages as root, record with perf, and start containers.
    container:
      image: debian:bookworm
      options: --privileged --cgroupns=host # the Kubernetes node needs cgroups with every controller
      volumes:
        - /root/.cache # podman's overlay store cannot lie on the container's own overlay
    strategy:
      fail-fast: false
      matrix:
        suites:
          - unit cli compat oracle
          - sanitize service threads
          - browser proofs
          - lint
          - fuzz
          - cross arm64
          - image kubernetes
          - package oss-fuzz
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git zstd
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the compat suite builds the releases
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        if: contains(matrix.suites, 'kubernetes') || contains(matrix.suites, 'fuzz')
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: |
            /root/.cache/ccache
            /root/.cache/perfdecode/downloads
            /root/.cache/perfdecode/passed
          key: ${{ matrix.suites }} at ${{ github.sha }}
          restore-keys: ${{ matrix.suites }} at
      - name: Run the suites
        shell: bash
        env:
          SUITES: ${{ matrix.suites }}
          XDG_CACHE_HOME: /root/.cache
          CCACHE_MAXSIZE: 500M
          PERFDECODE_SHARED: none # the tests that read outside samples may skip, and no others
        run: |
          read -ra suites <<<"$SUITES"
          .ci/run "${suites[@]}"

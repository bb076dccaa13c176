name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-24.04
    # Pinned, as each new clippy or mypy has lints of its own.
    container: rust:1.95.0-bookworm
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # It fetches the linters that Debian lacks.
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-version: 2.0.5-0
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: scripts/lint

  test:
    runs-on: ubuntu-24.04
    container:
      image: rust:1-bookworm
      # The tests of the cross builder and of `container:` run podman.
      options: --privileged --volume /var/lib/containers
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/cache@v6
        with:
          path: ~/.cache/samebits/sysroots
          key: test-sysroots-${{ hashFiles('samebits.yaml') }}
      - run: scripts/test
        env:
          CARGO_INCREMENTAL: 0

  determinism:
    uses: ./.github/workflows/samebits.yml
    permissions:
      contents: read
      checks: write
    with:
      from-source: true
      shards: 3

  dashboard:
    needs: determinism
    if: ${{ !cancelled() && github.event_name == 'push' && github.ref_name == 'main' }}
    uses: ./.github/workflows/dashboard.yml
    permissions:
      contents: write
      pages: write
      id-token: write

# CI runs most specs on one Grafana profile. This runs them on all.
name: Nightly

on:
  schedule:
    - cron: "43 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test-all:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The upgrade spec builds the released commit.
          fetch-depth: 0
      - uses: ./.github/actions/setup
        with:
          cache: nightly
      # promtool comes from apt.
      - run: sudo apt-get update
      - run: make test-all TESTFLAGS=-race
        shell: bash -el {0}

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
      # The test of diff's page needs a browser. Ubuntu's chromium is a snap, which can't read the test's files.
      - run: |
          curl --fail --silent --show-error --output "$RUNNER_TEMP/chrome.deb" https://dl.google.com/linux/direct/google-chrome-stable_current_amd64.deb
          sudo apt-get install --yes "$RUNNER_TEMP/chrome.deb"
      # The test of the image needs user namespaces, which Ubuntu refuses by default.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-all TESTFLAGS=-race
        shell: bash -el {0}

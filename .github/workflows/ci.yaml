name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    name: ${{ matrix.stage }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        stage: [lint, unit, behaviour, packaging]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The upgrade spec builds the released commit.
          fetch-depth: 0
      - uses: ./.github/actions/setup
        with:
          cache: ${{ matrix.stage }}
      - run: .ci/run ${{ matrix.stage }}
        shell: bash -el {0}

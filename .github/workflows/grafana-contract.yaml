# Every other test talks to the stand-in. This checks the behaviour that it imitates against Grafana.
name: Grafana contract

on:
  push:
    branches: [main]
    paths: [test/contract/**, test/standin/**, go.mod, .github/workflows/grafana-contract.yaml]
  pull_request:
    paths: [test/contract/**, test/standin/**, go.mod, .github/workflows/grafana-contract.yaml]
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  contract:
    name: Grafana ${{ matrix.grafana }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        # One release for each profile of the stand-in, 11.6 for the step between two, and the newest.
        grafana: ["10.4.19", "11.2.9", "11.6.1", "12.3.0", "13.0.1", "13.1.0", latest]
    services:
      grafana:
        image: grafana/grafana:${{ matrix.grafana }}
        env:
          GF_SECURITY_ADMIN_PASSWORD: contract-password
        ports:
          - 3000:3000
    env:
      GRAFANA_URL: http://127.0.0.1:3000
      GRAFANA_USER: admin
      GRAFANA_PASSWORD: contract-password
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Wait for Grafana
        run: curl --fail --silent --show-error --retry 90 --retry-delay 2 --retry-all-errors "$GRAFANA_URL/api/health"
      - name: With a password
        run: go test -count=1 -v ./test/contract/
      - name: With a service account token
        if: ${{ !cancelled() }}
        run: |
          post() {
            curl --fail --silent --show-error --user "$GRAFANA_USER:$GRAFANA_PASSWORD" --json "$2" "$GRAFANA_URL$1"
          }
          account=$(post /api/serviceaccounts '{"name": "contract", "role": "Admin"}' | jq --exit-status .id)
          token=$(post "/api/serviceaccounts/$account/tokens" '{"name": "contract"}' | jq --exit-status --raw-output .key)
          GRAFANA_TOKEN=$token go test -count=1 -v ./test/contract/

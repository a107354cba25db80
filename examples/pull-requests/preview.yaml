# Copy this to .github/workflows, and set the values under env.
#
# It puts copies of a pull request's dashboards in the folder Previews/pr-NUMBER, and removes them when
# the pull request is closed. The secret PREVIEW_KUBECONFIG needs to manage only GrafanaDashboards and
# GrafanaLibraryPanels, in one namespace. Forks get no secrets, and so no preview.
name: Grafana preview

on:
  pull_request:
    types: [opened, reopened, synchronize, closed]

permissions:
  contents: read

concurrency:
  group: grafana-preview-${{ github.event.pull_request.number }}

env:
  DIR: grafana
  # The namespace that DIR is applied to.
  NAMESPACE: monitoring
  HASHBOARD_URL: https://example.com/hashboard-linux-amd64.tar.gz
  HASHBOARD_SHA256: replace-me
  NAME: pr-${{ github.event.pull_request.number }}

defaults:
  run:
    shell: bash

jobs:
  preview:
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        if: github.event.action != 'closed'
        with:
          persist-credentials: false

      - name: Install Hashboard
        if: github.event.action != 'closed'
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --silent --show-error --location --output hashboard.tar.gz "$HASHBOARD_URL"
          echo "$HASHBOARD_SHA256  hashboard.tar.gz" | sha256sum --check
          mkdir -p bin && tar -xzf hashboard.tar.gz -C bin hashboard
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - name: Apply the preview
        if: github.event.action != 'closed'
        env:
          CREDENTIALS: ${{ secrets.PREVIEW_KUBECONFIG }}
        run: |
          hashboard preview "$DIR" --namespace "$NAMESPACE" --name "$NAME" > "$RUNNER_TEMP/preview.yaml"
          printf '%s\n' "$CREDENTIALS" > "$RUNNER_TEMP/kubeconfig"
          kubectl --kubeconfig "$RUNNER_TEMP/kubeconfig" --namespace "$NAMESPACE" apply --filename "$RUNNER_TEMP/preview.yaml" \
            --prune --selector "hashboard.dev/preview=$NAME" \
            --prune-allowlist hashboard.dev/v1beta1/GrafanaDashboard --prune-allowlist hashboard.dev/v1beta1/GrafanaLibraryPanel

      - name: Remove the preview
        if: github.event.action == 'closed'
        env:
          CREDENTIALS: ${{ secrets.PREVIEW_KUBECONFIG }}
        run: |
          printf '%s\n' "$CREDENTIALS" > "$RUNNER_TEMP/kubeconfig"
          kubectl --kubeconfig "$RUNNER_TEMP/kubeconfig" --namespace "$NAMESPACE" delete \
            grafanadashboards.hashboard.dev,grafanalibrarypanels.hashboard.dev --selector "hashboard.dev/preview=$NAME"

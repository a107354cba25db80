# Copy this to .github/workflows, and set the three values under env.
#
# It is safe for forks because it runs on pull_request, where GitHub gives a fork
# no secrets and a token that can only read. Don't change that to pull_request_target.
name: Grafana

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: grafana-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # The folder with your kustomization.
  DIR: grafana
  # The archive from a release of Hashboard, and its line in checksums.txt.
  HASHBOARD_URL: https://example.com/hashboard-linux-amd64.tar.gz
  HASHBOARD_SHA256: replace-me

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # This is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          # A kustomization could otherwise read the token from .git.
          persist-credentials: false

      - name: Install Hashboard
        run: |
          cd "$RUNNER_TEMP"
          curl --fail --silent --show-error --location --output hashboard.tar.gz "$HASHBOARD_URL"
          echo "$HASHBOARD_SHA256  hashboard.tar.gz" | sha256sum --check
          mkdir -p bin && tar -xzf hashboard.tar.gz -C bin hashboard
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - name: Lint
        run: |
          if [ -e "$DIR" ]; then hashboard lint "$DIR" -o github; fi

      - name: Compare with the base
        run: |
          git worktree add --quiet --detach "$RUNNER_TEMP/base" HEAD^1
          # The pull request may add the folder, or remove it.
          mkdir -p "$DIR" "$RUNNER_TEMP/base/$DIR"
          # Exit code 1 means that something changes, and 2 that the check fails.
          compare() { hashboard diff "$DIR" --base "$RUNNER_TEMP/base/$DIR" -o "$1" || test $? = 1; }
          compare github
          compare html > "$RUNNER_TEMP/diff.html"
          compare markdown > "$RUNNER_TEMP/comment.md"
          cat "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        id: picture
        with:
          name: grafana-diff
          path: ${{ runner.temp }}/diff.html

      # The token of a fork or of Dependabot can't comment. The same text is in the run's summary.
      - name: Comment
        if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          PICTURE: ${{ steps.picture.outputs.artifact-url }}
        run: |
          printf '\n[The dashboards before and after](%s)\n' "$PICTURE" >> "$RUNNER_TEMP/comment.md"
          gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"

name: Set up
description: Installs Go and micromamba, and restores the modules, the build cache and bin/tools.

inputs:
  cache:
    description: Names the build cache. Jobs that compile different things need different names.
    required: true

runs:
  using: composite
  steps:
    # Its own cache has one key for all jobs, so only the first job to finish would be saved.
    - uses: actions/setup-go@v6
      id: go
      with:
        go-version-file: go.mod
        cache: false
    # Only conda-forge's control plane includes kube-controller-manager.
    - uses: mamba-org/setup-micromamba@v2
    - uses: actions/cache@v4
      with:
        path: |
          ~/go/pkg/mod
          ~/.cache/go-build
          bin/tools
          bin/_lint-cache
          bin/_commit-*
        key: ${{ inputs.cache }}-${{ runner.os }}-${{ steps.go.outputs.go-version }}-${{ hashFiles('go.sum', 'hack/tools.sh', '.ci/run') }}
        restore-keys: ${{ inputs.cache }}-${{ runner.os }}-${{ steps.go.outputs.go-version }}-

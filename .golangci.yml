version: "2"

run:
  tests: true
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        everywhere:
          list-mode: lax
          deny:
            # The slash keeps grafana-openapi-client-go allowed; the $ matches the root package.
            - pkg: github.com/grafana/grafana/
              desc: Grafana's own modules are huge and partly AGPL; use its HTTP API
            - pkg: github.com/grafana/grafana$
              desc: Grafana's own modules are huge and partly AGPL; use its HTTP API
            - pkg: sigs.k8s.io/controller-runtime/pkg/client/fake
              desc: it skips CEL validation and RBAC; use the real API server in test/cluster
        product:
          list-mode: lax
          files:
            - "!$test"
            - "!${base-path}/test/**"
          deny:
            - pkg: hashboard.dev/hashboard/test
              desc: test support must stay out of the operator's binary
        # Imports point one way, as docs/architecture.md shows. Go itself rules out cycles, so these rules only separate the layers.
        # Other programs import the API, and should get nothing else with it.
        api:
          list-mode: lax
          files:
            - "${base-path}/api/**"
            - "!$test"
          deny:
            - {pkg: hashboard.dev/hashboard/, desc: "the API imports nothing of ours"}
        # The lowest layer knows no kind and no reconciler.
        leaves:
          list-mode: lax
          files:
            - "${base-path}/internal/alerting/**"
            - "${base-path}/internal/applier/**"
            - "${base-path}/internal/browser/**"
            - "${base-path}/internal/changes/**"
            - "${base-path}/internal/download/**"
            - "${base-path}/internal/fault/**"
            - "${base-path}/internal/folders/**"
            - "${base-path}/internal/grafana/**"
            - "${base-path}/internal/jq/**"
            - "${base-path}/internal/jsonlist/**"
            - "${base-path}/internal/jsonnet/**"
            - "${base-path}/internal/jsontree/**"
            - "${base-path}/internal/metrics/**"
            - "${base-path}/internal/ownership/**"
            - "${base-path}/internal/provisioning/**"
            - "${base-path}/internal/removal/**"
            - "${base-path}/internal/render/**"
            - "${base-path}/internal/requeue/**"
            - "${base-path}/internal/sandbox/**"
            - "${base-path}/internal/source/**"
            - "${base-path}/internal/members/**"
            - "${base-path}/internal/workload/**"
            - "!$test"
          deny:
            - {pkg: hashboard.dev/hashboard/internal/adapter, desc: &layers "imports point one way; see docs/architecture.md"}
            - {pkg: hashboard.dev/hashboard/internal/kinds, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/desired, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/converge, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/instance, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/selection, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/tuning, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/tools, desc: *layers}
        # An adapter sees the contract and kinds/shared, and neither the shared rules nor another adapter.
        adapters:
          list-mode: lax
          files:
            - "${base-path}/internal/kinds/*/**"
            - "!$test"
          allow: [hashboard.dev/hashboard/internal/kinds/shared]
          deny:
            - {pkg: hashboard.dev/hashboard/internal/kinds, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/desired, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/converge, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/instance, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/tools, desc: *layers}
        # What all kinds share reaches a kind only through the contract.
        shared-rules:
          list-mode: lax
          files:
            - "${base-path}/internal/adapter/**"
            - "${base-path}/internal/desired/**"
            - "${base-path}/internal/converge/**"
            - "${base-path}/internal/instance/**"
            - "${base-path}/internal/tuning/**"
            - "!$test"
          deny:
            - {pkg: hashboard.dev/hashboard/internal/kinds, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/selection, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/tools, desc: *layers}
        kind-list:
          list-mode: lax
          files: ["${base-path}/internal/kinds/*.go", "${base-path}/internal/selection/**", "${base-path}/internal/conversion/**", "!$test"]
          deny:
            - {pkg: hashboard.dev/hashboard/internal/tools, desc: *layers}
        # The tools run without the operator's queues.
        tools:
          list-mode: lax
          files:
            - "${base-path}/internal/tools/**"
            - "!$test"
          deny:
            - {pkg: hashboard.dev/hashboard/internal/instance, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/cli, desc: *layers}
        # Only the CLI starts the operator.
        below-the-cli:
          list-mode: lax
          files:
            - "${base-path}/internal/**"
            - "!${base-path}/internal/cli/**"
            - "!$test"
          deny:
            - {pkg: hashboard.dev/hashboard/controllers, desc: *layers}
        # A reconciler imports no other, and knows no kind by name. Package controllers connects them.
        reconcilers:
          list-mode: lax
          files:
            - "${base-path}/controllers/internal/**"
            - "!$test"
          deny:
            - {pkg: hashboard.dev/hashboard/controllers/internal/grafana, desc: *layers}
            - {pkg: hashboard.dev/hashboard/controllers/internal/massremoval, desc: *layers}
            - {pkg: hashboard.dev/hashboard/controllers/internal/mirror, desc: *layers}
            - {pkg: hashboard.dev/hashboard/controllers/internal/resource, desc: *layers}
            - {pkg: hashboard.dev/hashboard/controllers/internal/set, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/kinds, desc: *layers}
            - {pkg: hashboard.dev/hashboard/internal/tools, desc: *layers}
    staticcheck:
      dot-import-whitelist:
        - hashboard.dev/hashboard/test/harness
        - github.com/onsi/gomega
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A folder's numeric id is deprecated as an address. It is still what tells one creation of a uid from the next.
      - linters: [staticcheck]
        path: internal/(folders|kinds)/
        text: 'SA1019: \w+\.ID is deprecated'

formatters:
  enable:
    - gofmt
    # Not goimports, which lists all modules again for most files, and so takes minutes.
    - gci
  settings:
    gci:
      sections: [standard, default, localmodule]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

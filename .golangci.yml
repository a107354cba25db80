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
    - goimports
  settings:
    goimports:
      local-prefixes:
        - hashboard.dev/hashboard

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

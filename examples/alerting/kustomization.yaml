# From a Prometheus rule to a webhook. Apply it in the namespace of a Grafana resource.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - alerting.yaml
configMapGenerator:
  - name: node-rules
    files:
      - node.yaml
    options:
      labels:
        rules: node
      annotations:
        kustomize.toolkit.fluxcd.io/substitute: disabled
secretGenerator:
  - name: on-call
    literals:
      - url=https://hooks.example.com/on-call

# The operator's dashboard alone, for the Grafanas of the namespace that it is applied to.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - dashboard.yaml
configMapGenerator:
  - name: hashboard-dashboard
    files: [hashboard.json]
    options:
      labels:
        hashboard.dev/dashboard: operator

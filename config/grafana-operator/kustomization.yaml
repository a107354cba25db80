# The rights that --grafana-operator-kinds needs; see docs/migration.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
labels:
  - pairs:
      app.kubernetes.io/name: hashboard

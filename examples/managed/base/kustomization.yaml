apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - generated-claim.yaml
  - existing-claim.yaml
# kustomize knows references only in built-in kinds. This lets a prefix or suffix reach a Grafana's.
components:
  - ../../../config/component
configMapGenerator:
  - name: settings
    files: [settings.yaml]

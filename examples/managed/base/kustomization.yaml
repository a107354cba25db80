apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - generated-claim.yaml
  - existing-claim.yaml
configurations:
  - references.yaml
configMapGenerator:
  - name: settings
    files: [settings.yaml]

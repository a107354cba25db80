# Lets the operator follow what Argo CD and Flux have deployed. It runs without this too; see docs/gitops.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
labels:
  - pairs:
      app.kubernetes.io/name: hashboard

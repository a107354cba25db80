# Set url and path. Flux reads Hashboard's conditions as they are.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: dashboards
  namespace: flux-system
spec:
  url: https://git.example.com/dashboards.git
  ref:
    branch: main
  interval: 1m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: dashboards
  namespace: flux-system
spec:
  sourceRef:
    kind: GitRepository
    name: dashboards
  path: ./examples/overlays/production
  targetNamespace: monitoring
  interval: 10m
  prune: true
  wait: true
  timeout: 2m
  # The check after a fix can still see the failure before it, so look again soon.
  retryInterval: 30s

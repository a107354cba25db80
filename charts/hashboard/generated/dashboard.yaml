apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata:
  name: hashboard
  annotations:
    # Argo CD then deletes this before the operator, which has to remove its finalizer.
    argocd.argoproj.io/sync-wave: "1"
spec:
  configMapSelector:
    matchLabels:
      hashboard.dev/dashboard: operator
    superseded: Unlabel

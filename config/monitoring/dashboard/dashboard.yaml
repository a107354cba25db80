apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata:
  name: hashboard
spec:
  configMapSelector:
    matchLabels:
      hashboard.dev/dashboard: operator
    superseded: Unlabel

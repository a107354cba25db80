apiVersion: hashboard.dev/v1beta1
kind: Grafana
metadata:
  name: main
  labels:
    instance: main
spec:
  # A commit that would remove most of what is in this Grafana waits for your confirmation.
  removalGuard: true
  external:
    url: https://grafana.example.com
    apiKey:
      name: grafana
      key: token

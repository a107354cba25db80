apiVersion: hashboard.dev/v1beta1
kind: Grafana
metadata:
  name: main
  labels:
    instance: main
spec:
  external:
    url: https://grafana.example.com
    apiKey:
      name: grafana
      key: token

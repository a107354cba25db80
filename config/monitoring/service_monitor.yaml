apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: hashboard
spec:
  namespaceSelector:
    matchNames: [hashboard-system]
  selector:
    matchLabels:
      app.kubernetes.io/name: hashboard
  endpoints:
    - port: metrics

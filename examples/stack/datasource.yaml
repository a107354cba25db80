apiVersion: hashboard.dev/v1beta1
kind: GrafanaDatasource
metadata:
  name: prometheus
spec:
  uid: prometheus
  datasource:
    name: Prometheus
    type: prometheus
    url: https://prometheus.example.com
    isDefault: true
    basicAuth: true
    basicAuthUser: grafana
    jsonData:
      timeInterval: 30s
  valuesFrom:
    - targetPath: secureJsonData.basicAuthPassword
      valueFrom:
        # Follows prometheus-<hash>.
        secretKeyRef: {name: prometheus, key: password}

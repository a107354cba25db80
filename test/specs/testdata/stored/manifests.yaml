apiVersion: hashboard.dev/v1beta1
kind: GrafanaFolder
metadata: {name: company}
spec:
  uid: company
  title: Company
  permissions: '{"items": [{"role": "Viewer", "permission": 1}]}'
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDatasource
metadata: {name: metrics}
spec:
  uid: metrics
  datasource:
    name: Metrics
    type: prometheus
    url: http://prometheus.example.com
    isDefault: true
    jsonData: {timeInterval: 5s}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaLibraryPanel
metadata: {name: orders}
spec:
  folderRef: company
  json: '{"uid": "orders", "type": "stat", "title": "Orders"}'
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata: {name: shop}
spec:
  folder: Team/Shop
  publicSharing: {accessToken: 0f5a1c1e-6f0b-4d43-9d0c-6f1f3f5d8a11}
  json: |
    {
      "uid": "shop", "title": "店 <Shop> & co", "big": 12345678901234567890, "ratio": 1.50,
      "__inputs": [{"name": "DS", "type": "datasource", "pluginId": "prometheus"}],
      "__elements": {"brought": {"uid": "brought", "name": "Brought", "kind": 1, "model": {"type": "text"}}},
      "panels": [
        {"id": 1, "datasource": {"uid": "${DS}"}},
        {"id": 2, "libraryPanel": {"uid": "brought", "name": "Brought"}}
      ]
    }
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata: {name: cart}
spec:
  folderRef: company
  json: |
    apiVersion: dashboard.grafana.app/v2beta1
    kind: Dashboard
    metadata: {name: cart}
    spec: {title: Cart, elements: {}, layout: {kind: GridLayout, spec: {items: []}}}

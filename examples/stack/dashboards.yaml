apiVersion: hashboard.dev/v1beta1
kind: GrafanaFolder
metadata:
  name: shop
spec:
  title: Shop
  permissions: |
    {"items": [{"role": "Viewer", "permission": 1}, {"role": "Editor", "permission": 1}]}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaLibraryPanel
metadata:
  name: orders
spec:
  folderRef: shop
  configMapRef:
    name: orders-panel
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboardSet
metadata:
  name: shop
spec:
  folderRef: shop
  configMapSelector:
    matchLabels:
      dashboards: shop
    superseded: Unlabel
  values:
    editable: false

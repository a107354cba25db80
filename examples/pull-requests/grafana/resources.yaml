apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboardSet
metadata:
  name: shop
spec:
  instanceSelector:
    matchLabels: {instance: main}
  folder: Shop
  configMapSelector:
    matchLabels: {dashboards: shop}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaLibraryPanel
metadata:
  name: orders
spec:
  instanceSelector:
    matchLabels: {instance: main}
  folder: Shop
  uid: orders
  json: '{"title": "Orders a minute", "type": "stat", "targets": [{"refId": "A", "expr": "sum(rate(shop_orders_total[5m])) * 60"}]}'

# Both overlays write to the Grafana labelled instance=main, such as the one in examples/kustomize.
# Nothing here or in shop.json sets a uid or the folder's title. They come from the resources'
# names, so each overlay has its own.
apiVersion: hashboard.dev/v1beta1
kind: GrafanaFolder
metadata:
  name: shop
spec:
  instanceSelector:
    matchLabels: {instance: main}
---
apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata:
  name: shop
spec:
  instanceSelector:
    matchLabels: {instance: main}
  folderRef: shop                    # gets the overlay's prefix or suffix
  configMapSelector:
    matchLabels: {dashboard: shop}   # gets the overlay's label
    superseded: Unlabel
  valuesFrom:
    - configMapRef:
        name: shop-values            # gets the prefix or suffix, and the hash

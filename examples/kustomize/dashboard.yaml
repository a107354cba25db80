apiVersion: hashboard.dev/v1beta1
kind: GrafanaDashboard
metadata:
  name: shop
spec:
  instanceSelector:
    matchLabels:
      instance: main
  folder: Shop
  configMapSelector:
    matchLabels:
      dashboard: shop
    # Takes the label off older generations, so that applying one again is seen as a revert.
    superseded: Unlabel

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# Overlays inherit it. Outside this repository, name your copy of the folder or its git URL.
components:
  - ../../../config/component
resources:
  - dashboard.yaml
configMapGenerator:
  - name: shop
    files: [shop.json]
    options:
      labels: {dashboard: shop}
      annotations:
        # Flux's postBuild would otherwise substitute ${environment}.
        kustomize.toolkit.fluxcd.io/substitute: disabled
  - name: shop-values
    files: [values.yaml]

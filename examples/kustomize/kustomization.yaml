apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - grafana.yaml
  - dashboard.yaml
# Generates shop-<hash>, under a new name whenever shop.json changes.
configMapGenerator:
  - name: shop
    files:
      - shop.json
    options:
      labels:
        dashboard: shop

# A Grafana connection, a datasource with a generated Secret, a folder, a library
# panel and two dashboards. They can be applied all at once, in any order.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - grafana.yaml
  - datasource.yaml
  - dashboards.yaml

# Keep real values out of Git, for example with SOPS.
secretGenerator:
  - name: grafana
    literals:
      - token=replace-me
    options:
      annotations:
        # The Grafana's wave. A Namespace that you add to these manifests needs it too.
        argocd.argoproj.io/sync-wave: "-1"
  - name: prometheus
    literals:
      - password=replace-me

configMapGenerator:
  - name: orders-panel
    files:
      - orders-panel.yaml
  - name: shop-dashboards
    files:
      - checkout.yaml
      - overview.yaml
    options:
      labels:
        dashboards: shop
      annotations:
        # Flux would otherwise blank ${DS_PROMETHEUS}.
        kustomize.toolkit.fluxcd.io/substitute: disabled

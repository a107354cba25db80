# Two dashboards that link to each other, and a library panel, for the workflows in the folder above.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - resources.yaml
configMapGenerator:
  - name: shop
    files: [overview.yaml, checkout.yaml]
    options:
      labels: {dashboards: shop}

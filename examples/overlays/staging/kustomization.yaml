apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -staging
labels:
  - pairs: {environment: staging}
    includeSelectors: true
resources:
  - ../base
configMapGenerator:
  - name: shop-values
    behavior: replace
    files: [values.yaml]

# Installs Hashboard for the existing namespaces a and b, with Roles and no ClusterRole.
# For each namespace of your own, copy the folder a, list it below and name it in the flag.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crd
  - ../manager
  - a
  - b
patches:
  - target:
      kind: Deployment
      name: hashboard
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --watch-namespaces=a,b

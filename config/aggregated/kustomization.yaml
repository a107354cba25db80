# Adds our kinds to the built-in view, edit and admin roles. `make generate` writes roles.yaml.
# Apart from ../rbac, which a namespaced install turns into Roles.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - roles.yaml
labels:
  - pairs:
      app.kubernetes.io/name: hashboard

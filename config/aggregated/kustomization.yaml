# Adds Hashboard's kinds to the built-in view, edit and admin roles. `make generate` writes roles.yaml.
# They are kept out of ../rbac, because a namespaced install turns that into Roles.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - roles.yaml
labels:
  - pairs:
      app.kubernetes.io/name: hashboard

# What the operator may do to the resources it watches. `make generate` writes role.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
  - role_binding.yaml
labels:
  - pairs:
      app.kubernetes.io/name: hashboard

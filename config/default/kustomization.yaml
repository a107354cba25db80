# Installs Hashboard for the whole cluster: kubectl apply -k config/default
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crd
  - ../rbac
  - ../appliers
  - ../aggregated
  - ../manager

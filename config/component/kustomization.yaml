# Teaches kustomize the references and selectors in Hashboard's kinds. It adds no resources.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configurations:
  - references.yaml
  - workload-references.yaml
  - selectors.yaml

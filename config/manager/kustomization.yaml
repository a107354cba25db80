# The operator's namespace and the objects in it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hashboard-system
resources:
  - namespace.yaml
  - service_account.yaml
  - leader_election.yaml
  - kube_auth.yaml
  - deployment.yaml
  - metrics_service.yaml
labels:
  - pairs:
      app.kubernetes.io/name: hashboard

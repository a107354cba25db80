# Needs the Prometheus Operator's CRDs. Apply it where your Prometheus and your Grafana resource are:
#   kubectl apply -k config/monitoring --namespace monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service_monitor.yaml
  - rules.yaml
  - dashboard
labels:
  - pairs:
      app.kubernetes.io/name: hashboard

# Hashboard runs this Grafana, and keeps its data on a volume.
apiVersion: hashboard.dev/v1beta1
kind: Grafana
metadata:
  name: main
  labels:
    instance: main
  annotations:
    # Argo CD then deletes this after the dashboards, which can't leave Grafana without it.
    argocd.argoproj.io/sync-wave: "-1"
spec:
  # A commit that would remove most of what is in this Grafana waits for your confirmation.
  removalGuard: true
  persistentVolumeClaim:
    spec:
      resources:
        requests:
          storage: 5Gi

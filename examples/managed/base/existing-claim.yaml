# Give both manifests a namespace or neither: otherwise kustomize renames the claim and not existingClaim.
apiVersion: hashboard.dev/v1beta1
kind: Grafana
metadata:
  name: archive
  labels: {instance: archive}
spec:
  persistentVolumeClaim:
    existingClaim: archive-data
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: archive-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}

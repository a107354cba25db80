# The operator names the claim after the Grafana, so there is no reference to rewrite.
apiVersion: hashboard.dev/v1beta1
kind: Grafana
metadata:
  name: team
  labels: {instance: team}
spec:
  configFrom:
    - configMapRef: {name: settings}
  persistentVolumeClaim:
    spec:
      resources:
        requests: {storage: 5Gi}

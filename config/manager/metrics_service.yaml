apiVersion: v1
kind: Service
metadata:
  name: hashboard-metrics
spec:
  selector:
    app.kubernetes.io/name: hashboard
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
      appProtocol: http

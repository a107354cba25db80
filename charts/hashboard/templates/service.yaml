apiVersion: v1
kind: Service
metadata:
  name: hashboard-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hashboard.labels" . | nindent 4 }}
spec:
  selector:
    app.kubernetes.io/name: hashboard
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
      appProtocol: http

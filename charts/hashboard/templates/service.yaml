apiVersion: v1
kind: Service
metadata:
  name: hashboard-metrics{{ include "hashboard.shard" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hashboard.labels" . | nindent 4 }}
spec:
  selector:
    app.kubernetes.io/name: {{ include "hashboard.name" . }}
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
      appProtocol: http

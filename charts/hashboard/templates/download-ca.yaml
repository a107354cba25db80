{{- with (.Values.downloadCA).pem }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "hashboard.name" $ }}-download-ca
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "hashboard.labels" $ | nindent 4 }}
data:
  {{- dict ($.Values.downloadCA.key | default "ca.crt") . | toYaml | nindent 2 }}
{{- end }}

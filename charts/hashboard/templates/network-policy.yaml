{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- if and (not .egress) (or (.dns).to (.dns).ports (.apiServer).to (.apiServer).ports) }}
{{- fail "networkPolicy.dns and networkPolicy.apiServer have no effect while all egress is allowed; list your Grafanas in networkPolicy.egress" }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "hashboard.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "hashboard.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: {{ include "hashboard.name" $ }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- /* Probes come from the pod's node, which no selector can name. */}}
    - ports: [{protocol: TCP, port: 8081}]
    - ports: [{protocol: TCP, port: 8080}]
      {{- with (.metrics).from }}
      from: {{ toJson . }}
      {{- end }}
  egress:
    {{- if .egress }}
    - ports:
        {{- range (.dns).ports | default (list 53) }}
        - {protocol: UDP, port: {{ int . }}}
        - {protocol: TCP, port: {{ int . }}}
        {{- end }}
      {{- with (.dns).to }}
      to: {{ toJson . }}
      {{- end }}
    - ports:
        {{- range (.apiServer).ports | default (list 443 6443) }}
        - {protocol: TCP, port: {{ int . }}}
        {{- end }}
      {{- with (.apiServer).to }}
      to: {{ toJson . }}
      {{- end }}
    {{- range .egress }}
    - {{ toJson . }}
    {{- end }}
    {{- else }}
    {{- /* A Grafana can be at any address and port. */}}
    - {}
    {{- end }}
{{- end }}
{{- end }}

{{/*
Names are fixed, not derived from the release. Two operators in one namespace would share a lease,
and two for the same namespaces would fight, so it is better that Helm refuses the second.
*/}}

{{- define "hashboard.labels" -}}
app.kubernetes.io/name: hashboard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- end }}

{{- define "hashboard.image" -}}
{{- with .Values.image }}
{{- if .digest }}{{ .repository }}@{{ .digest }}
{{- else }}{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the root context and the text of a generated object, and adds the release's labels. */}}
{{- define "hashboard.generated" -}}
{{- $labels := include "hashboard.labels" .root | fromYaml }}
{{- $metadata := dict "labels" $labels "annotations" (.annotations | default dict) }}
{{- merge (fromYaml .text) (dict "metadata" $metadata) | toYaml }}
{{- end }}

{{/* A Role in .namespace, or a ClusterRole without one, bound to the operator. */}}
{{- define "hashboard.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "hashboard.labels" .root | nindent 4 }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "hashboard.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: hashboard
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

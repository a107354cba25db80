{{- with (.Values.monitoring).serviceMonitor }}
{{- if .enabled }}
{{- $selector := dict "matchLabels" (dict "app.kubernetes.io/name" (include "hashboard.name" $)) }}
{{- $spec := dict "selector" $selector "namespaceSelector" (dict "matchNames" (list $.Release.Namespace)) }}
---
{{ include "hashboard.generated" (dict "root" $ "text" ($.Files.Get "generated/service_monitor.yaml") "namespace" $.Release.Namespace "labels" .labels "spec" $spec) }}
{{- end }}
{{- end }}

{{- with (.Values.monitoring).rules }}
{{- if .enabled }}
---
{{ include "hashboard.generated" (dict "root" $ "text" ($.Files.Get "generated/rules.yaml") "namespace" $.Release.Namespace "labels" .labels "shared" true) }}
{{- end }}
{{- end }}

{{- with (.Values.monitoring).dashboard }}
{{- if .enabled }}
{{- $text := $.Files.Get "generated/dashboard.yaml" }}
{{- $namespace := .namespace | default $.Release.Namespace }}
---
{{ include "hashboard.generated" (dict "root" $ "text" $text "namespace" $namespace "labels" .labels "spec" .spec "shared" true) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hashboard-dashboard
  namespace: {{ quote $namespace }}
  labels:
    {{- include "hashboard.labels" $ | nindent 4 }}
    {{- (fromYaml $text).spec.configMapSelector.matchLabels | toYaml | nindent 4 }}
data:
  hashboard.json: {{ $.Files.Get "generated/hashboard.json" | toJson }}
{{- end }}
{{- end }}

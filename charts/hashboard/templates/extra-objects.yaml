{{- /* A map is not run as a template, because dashboards and alerts have {{ }} of their own. */}}
{{- range .Values.extraObjects }}
---
{{- if kindIs "string" . }}
{{ tpl . $ }}
{{- else }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- if and .Values.rbac.aggregate (not .Values.watchNamespaces) }}
{{- /* The file's first document is only a comment, so it is skipped. */}}
{{- range .Files.Get "generated/aggregated.yaml" | splitList "\n---" | rest }}
---
{{ include "hashboard.generated" (dict "root" $ "text" .) }}
{{- end }}
{{- end }}

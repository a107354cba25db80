{{- if and .Values.rbac.aggregate (not .Values.watchNamespaces) }}
{{- /* What precedes the first separator is a comment. */}}
{{- range .Files.Get "generated/aggregated.yaml" | splitList "\n---" | rest }}
---
{{ include "hashboard.generated" (dict "root" $ "text" .) }}
{{- end }}
{{- end }}

{{- /* The CRDs are templates, because Helm never upgrades crds/. An uninstall keeps them, because deleting a CRD deletes its resources. */}}
{{- if .Values.crds.install }}
{{- $keep := dict "helm.sh/resource-policy" "keep" }}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
---
{{ include "hashboard.generated" (dict "root" $ "text" ($.Files.Get $path) "annotations" $keep "shared" true) }}
{{- end }}
{{- end }}

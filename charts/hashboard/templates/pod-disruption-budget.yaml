{{- with .Values.podDisruptionBudget }}
{{- if .enabled }}
{{- $hasMin := not (kindIs "invalid" .minAvailable) }}
{{- $hasMax := not (kindIs "invalid" .maxUnavailable) }}
{{- if and $hasMin $hasMax }}
{{- fail "set only one of podDisruptionBudget.minAvailable and podDisruptionBudget.maxUnavailable" }}
{{- end }}
{{- $field := ternary "minAvailable" "maxUnavailable" $hasMin }}
{{- $value := ternary (get . $field) 1 (or $hasMin $hasMax) }}

{{- /* Kubernetes rounds a percentage up, in both fields. */}}
{{- $replicas := int $.Values.replicas }}
{{- $pods := int $value }}
{{- if kindIs "string" $value }}{{ $pods = div (add (mul (trimSuffix "%" $value) $replicas) 99) 100 }}{{ end }}
{{- $evictable := ternary (sub $replicas $pods) $pods $hasMin }}
{{- if and $replicas (lt $evictable 1) }}
{{- fail (printf "podDisruptionBudget.%s: %v with replicas: %d lets no pod be evicted, which blocks a node's drain; leave it out to allow one eviction at a time" $field $value $replicas) }}
{{- end -}}

apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "hashboard.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "hashboard.labels" $ | nindent 4 }}
spec:
  {{ $field }}: {{ toJson $value }}
  {{- /* Otherwise a pod that isn't ready uses up the budget, and can't be evicted itself. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ include "hashboard.name" $ }}
{{- end }}
{{- end }}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "hashboard.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hashboard.labels" . | nindent 4 }}
  {{- with (.Values.serviceAccount).annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}

{{- $electing := (.Files.Get "generated/leader_election.yaml" | fromYaml).rules }}
{{- include "hashboard.grant" (dict "root" $ "name" "hashboard-leader-election" "namespace" .Release.Namespace "rules" $electing) }}

{{- $account := print "hashboard-kube-auth" (include "hashboard.shard" .) }}
{{- $signingIn := dict "apiGroups" (list "") "resources" (list "serviceaccounts/token") "resourceNames" (list $account) "verbs" (list "create") }}
{{- include "hashboard.grant" (dict "root" $ "name" "hashboard-kube-auth" "namespace" .Release.Namespace "rules" (list $signingIn)) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hashboard.labels" . | nindent 4 }}
automountServiceAccountToken: false

{{- $watching := (.Files.Get "generated/role.yaml" | fromYaml).rules }}
{{- range .Values.watchNamespaces }}
{{- include "hashboard.grant" (dict "root" $ "name" "hashboard" "namespace" . "rules" $watching) }}
{{- else }}
{{- include "hashboard.grant" (dict "root" $ "name" "hashboard" "rules" $watching) }}
{{- if ne (toString .Values.flags.followAppliers) "false" }}
{{- include "hashboard.grant" (dict "root" $ "name" "hashboard-appliers" "rules" (.Files.Get "generated/appliers.yaml" | fromYaml).rules) }}
{{- end }}
{{- end }}

{{- if .Values.flags.grafanaOperatorKinds }}
{{- $mirroring := (.Files.Get "generated/mirrors.yaml" | fromYaml).rules }}
{{- range .Values.watchNamespaces | default (list "") }}
{{- include "hashboard.grant" (dict "root" $ "name" "hashboard-mirrors" "namespace" . "rules" $mirroring) }}
{{- end }}
{{- end }}

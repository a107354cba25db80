{{/*
Object names depend on the shard, not the release, so that Helm refuses a second operator for the
same resources. Two such operators would share a lease or overwrite each other.
*/}}
{{- define "hashboard.shard" -}}
{{- with .Values.watchLabelSelector }}-{{ sha256sum . | trunc 8 }}{{ end }}
{{- end }}

{{- define "hashboard.name" -}}
hashboard{{ include "hashboard.shard" . }}
{{- end }}

{{- define "hashboard.releaseLabels" -}}
app.kubernetes.io/name: {{ include "hashboard.name" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- end }}

{{/* The labels of an object. No selector may use them, because commonLabels can change. */}}
{{- define "hashboard.labels" -}}
{{ include "hashboard.releaseLabels" . }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "hashboard.image" -}}
{{- with .Values.image }}
{{- if .digest }}{{ .repository }}@{{ .digest }}
{{- else if contains ":" (base .repository) }}
{{- fail (printf "image.repository must have no tag or digest, but is %s; set image.tag or image.digest" .repository) }}
{{- else }}{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}
{{- end }}
{{- end }}
{{- end }}

{{/* The volume, as JSON, that holds downloadCA as ca.crt. It is empty if downloadCA is not set. */}}
{{- define "hashboard.downloadCAVolume" -}}
{{- $ca := .Values.downloadCA | default dict }}
{{- if gt (list $ca.pem $ca.configMap $ca.secret | compact | len) 1 }}
{{- fail "set only one of downloadCA.pem, downloadCA.configMap and downloadCA.secret" }}
{{- end }}
{{- $items := list (dict "key" ($ca.key | default "ca.crt") "path" "ca.crt") }}
{{- if $ca.secret }}
{{- dict "name" "download-ca" "secret" (dict "secretName" $ca.secret "items" $items) | toJson }}
{{- else if or $ca.configMap $ca.pem }}
{{- $name := $ca.configMap | default (print (include "hashboard.name" .) "-download-ca") }}
{{- dict "name" "download-ca" "configMap" (dict "name" $name "items" $items) | toJson }}
{{- end }}
{{- end }}

{{/*
Takes the root context and the text of a generated object, and adds commonLabels, .labels and the
release's labels, of which the later win. Unless the object is .shared, it is named for the shard.
Each field of .spec replaces the object's.
*/}}
{{- define "hashboard.generated" -}}
{{- $object := fromYaml .text }}
{{- $labels := mergeOverwrite (dict) (.root.Values.commonLabels | default dict) (.labels | default dict) (include "hashboard.releaseLabels" .root | fromYaml) }}
{{- $metadata := dict "labels" $labels "annotations" (.annotations | default dict) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
{{- if not .shared }}{{ $_ := set $metadata "name" (print $object.metadata.name (include "hashboard.shard" .root)) }}{{ end }}
{{- range $field, $value := .spec }}{{ $_ := set $object.spec $field $value }}{{ end }}
{{- mergeOverwrite $object (dict "metadata" $metadata) | toYaml }}
{{- end }}

{{/* A Role in .namespace, or a ClusterRole without one, bound to the operator. */}}
{{- define "hashboard.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $name := print .name (include "hashboard.shard" .root) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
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
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "hashboard.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "hashboard.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

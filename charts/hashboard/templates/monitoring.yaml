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
{{- /*
Helm refuses a manifest that has a kind unknown to the cluster, but looks at a hook only when it runs
it. So the dashboard is a hook in the one revision that creates its CRD. The meta.helm.sh annotations
let the next upgrade adopt it as an ordinary object. If it stayed a hook, every upgrade would delete it.

Without a cluster, as under Argo CD, every lookup is empty, even that of a list. The dashboard is then
an ordinary object, and its sync wave puts it after the CRD.
*/}}
{{- $annotations := dict }}
{{- if and $.Values.crds.install
  (not (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "grafanadashboards.hashboard.dev"))
  (lookup "v1" "ServiceAccount" $.Release.Namespace "") }}
{{- $annotations = dict "helm.sh/hook" "post-install,post-upgrade,post-rollback"
  "meta.helm.sh/release-name" $.Release.Name "meta.helm.sh/release-namespace" $.Release.Namespace }}
{{- /*
Without --wait, Helm runs that hook before the API server has established all CRDs. So an earlier hook
creates this CRD ahead of the others, and Helm then applies the manifest's copy over it. Helm 3 would
refuse to, because it has no server-side apply.
*/}}
{{- if not (hasPrefix "v3." $.Capabilities.HelmVersion.Version) }}
{{- $early := merge (dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/resource-policy" "keep") $annotations }}
---
{{ include "hashboard.generated" (dict "root" $ "text" ($.Files.Get "generated/crds/hashboard.dev_grafanadashboards.yaml") "annotations" $early "shared" true) }}
{{- /*
A rollback to this revision would delete the dashboard, which its manifest lacks, and Helm doesn't wait
for the finalizer: a later hook would be applied to the dying resource, and go with it. So the hook runs
first, and marks the resource to be kept. Its delete policy replaces the default, before-hook-creation.
The revision that adopts the resource drops both annotations.
*/}}
{{- $annotations = merge (dict "helm.sh/hook" "post-install,post-upgrade,pre-rollback"
  "helm.sh/hook-delete-policy" "hook-failed" "helm.sh/resource-policy" "keep") $annotations }}
{{- end }}
{{- end }}
---
{{ include "hashboard.generated" (dict "root" $ "text" $text "namespace" $namespace "labels" .labels "annotations" $annotations "spec" .spec "shared" true) }}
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

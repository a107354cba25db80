# Health checks for Hashboard's kinds, as a patch to Argo CD's settings:
#   kubectl patch configmap argocd-cm -n argocd --patch-file argocd-cm.yaml
# Each kind has its own key. A wildcard works only inside the single key resource.customizations,
# and patching that would replace the checks that you already keep there.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.hashboard.dev_Grafana: &health |
    -- The status follows kstatus. This script works without useOpenLibs.
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready = conditions.Ready

    if obj.metadata.deletionTimestamp then
      return {status = "Progressing", message = "Being deleted"}
    end
    if not ready or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for Hashboard to see this spec"}
    end

    local health = {status = "Progressing", message = ready.reason .. ": " .. ready.message}
    if ready.status == "True" then
      health.status = "Healthy"
    elseif ready.reason == "Suspended" then
      health.status = "Suspended"
    elseif conditions.Stalled and conditions.Stalled.status == "True" then
      health.status = "Degraded"
    end
    return health
  resource.customizations.health.hashboard.dev_GrafanaDashboard: *health
  resource.customizations.health.hashboard.dev_GrafanaDashboardSet: *health
  resource.customizations.health.hashboard.dev_GrafanaProvisioningSet: *health
  resource.customizations.health.hashboard.dev_GrafanaDatasource: *health
  resource.customizations.health.hashboard.dev_GrafanaFolder: *health
  resource.customizations.health.hashboard.dev_GrafanaServiceAccount: *health
  resource.customizations.health.hashboard.dev_GrafanaTeam: *health
  resource.customizations.health.hashboard.dev_GrafanaLibraryPanel: *health
  resource.customizations.health.hashboard.dev_GrafanaAlertRuleGroup: *health
  resource.customizations.health.hashboard.dev_GrafanaContactPoint: *health
  resource.customizations.health.hashboard.dev_GrafanaManifest: *health
  resource.customizations.health.hashboard.dev_GrafanaMuteTiming: *health
  resource.customizations.health.hashboard.dev_GrafanaNotificationPolicy: *health
  resource.customizations.health.hashboard.dev_GrafanaNotificationPolicyRoute: *health
  resource.customizations.health.hashboard.dev_GrafanaNotificationTemplate: *health

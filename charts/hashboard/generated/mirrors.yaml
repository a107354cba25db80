apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hashboard-mirrors
rules:
  # An original is patched only to remove grafana-operator's finalizer.
  - apiGroups: [grafana.integreatly.org]
    verbs: [get, list, watch, patch]
    resources:
      - grafanas
      - grafanaalertrulegroups
      - grafanacontactpoints
      - grafanadashboards
      - grafanadatasources
      - grafanafolders
      - grafanalibrarypanels
      - grafanamanifests
      - grafanamutetimings
      - grafananotificationpolicies
      - grafananotificationpolicyroutes
      - grafananotificationtemplates
      - grafanaserviceaccounts
  - apiGroups: [grafana.integreatly.org]
    verbs: [patch]
    resources:
      - grafanas/status
      - grafanaalertrulegroups/status
      - grafanacontactpoints/status
      - grafanadashboards/status
      - grafanadatasources/status
      - grafanafolders/status
      - grafanalibrarypanels/status
      - grafanamanifests/status
      - grafanamutetimings/status
      - grafananotificationpolicies/status
      - grafananotificationpolicyroutes/status
      - grafananotificationtemplates/status
      - grafanaserviceaccounts/status
  - apiGroups: [hashboard.dev]
    verbs: [create, delete]
    resources:
      - grafanas
      - grafanaalertrulegroups
      - grafanacontactpoints
      - grafanadashboards
      - grafanadatasources
      - grafanafolders
      - grafanalibrarypanels
      - grafanamanifests
      - grafanamutetimings
      - grafananotificationpolicies
      - grafananotificationpolicyroutes
      - grafananotificationtemplates
      - grafanaserviceaccounts
  # A CRD's uid shows whether an original has gone with it, even if the CRD is back.
  - apiGroups: [apiextensions.k8s.io]
    verbs: [get]
    resources: [customresourcedefinitions]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hashboard-mirrors
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hashboard-mirrors
subjects:
  - kind: ServiceAccount
    name: hashboard
    namespace: hashboard-system

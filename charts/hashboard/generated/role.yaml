---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hashboard
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - namespaces
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  - serviceaccounts
  - services
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - gateway.networking.k8s.io
  resources:
  - httproutes
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - hashboard.dev
  resources:
  - grafanaalertrulegroups
  - grafanacontactpoints
  - grafanadashboards
  - grafanadatasources
  - grafanamutetimings
  - grafananotificationpolicies
  - grafananotificationtemplates
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - hashboard.dev
  resources:
  - grafanaalertrulegroups/status
  - grafanacontactpoints/status
  - grafanadashboards/status
  - grafanadashboardsets/status
  - grafanadatasources/status
  - grafanafolders/status
  - grafanalibrarypanels/status
  - grafanamanifests/status
  - grafanamutetimings/status
  - grafananotificationpolicies/status
  - grafananotificationpolicyroutes/status
  - grafananotificationtemplates/status
  - grafanaprovisioningsets/status
  - grafanas/status
  - grafanaserviceaccounts/status
  - grafanateams/status
  verbs:
  - update
- apiGroups:
  - hashboard.dev
  resources:
  - grafanadashboardsets
  - grafanafolders
  - grafanalibrarypanels
  - grafanamanifests
  - grafananotificationpolicyroutes
  - grafanaprovisioningsets
  - grafanas
  - grafanaserviceaccounts
  - grafanateams
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - monitoring.coreos.com
  resources:
  - prometheusrules
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - networking.k8s.io
  resources:
  - ingresses
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - route.openshift.io
  resources:
  - routes
  verbs:
  - create
  - delete
  - get
  - patch
- apiGroups:
  - route.openshift.io
  resources:
  - routes/custom-host
  verbs:
  - create

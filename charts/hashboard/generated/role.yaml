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
  - secrets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - hashboard.dev
  resources:
  - grafanadashboards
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
  - grafanadashboards/status
  - grafanadashboardsets/status
  - grafanadatasources/status
  - grafanafolders/status
  - grafanalibrarypanels/status
  - grafanas/status
  verbs:
  - update
- apiGroups:
  - hashboard.dev
  resources:
  - grafanadashboardsets
  - grafanadatasources
  - grafanafolders
  - grafanalibrarypanels
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - hashboard.dev
  resources:
  - grafanas
  verbs:
  - get
  - list
  - watch

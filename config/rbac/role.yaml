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
  - grafanafolders/status
  - grafanas/status
  verbs:
  - update
- apiGroups:
  - hashboard.dev
  resources:
  - grafanadashboardsets
  - grafanafolders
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

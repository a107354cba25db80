apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hashboard-leader-election
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  # A new leader announces itself with a core Event.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hashboard-leader-election
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hashboard-leader-election
subjects:
  - kind: ServiceAccount
    name: hashboard

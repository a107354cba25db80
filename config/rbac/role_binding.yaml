apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hashboard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hashboard
subjects:
  - kind: ServiceAccount
    name: hashboard
    namespace: hashboard-system

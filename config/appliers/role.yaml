apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hashboard-appliers
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, appprojects]
    verbs: [list, watch]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hashboard-appliers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hashboard-appliers
subjects:
  - kind: ServiceAccount
    name: hashboard
    namespace: hashboard-system

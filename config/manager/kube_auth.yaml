# The account whose tokens a Grafana with client.useKubeAuth gets. Give it no rights.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hashboard-kube-auth
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hashboard-kube-auth
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [hashboard-kube-auth]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hashboard-kube-auth
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hashboard-kube-auth
subjects:
  - kind: ServiceAccount
    name: hashboard

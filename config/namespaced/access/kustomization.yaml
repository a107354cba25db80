# The generated ClusterRole and its binding as a Role and a RoleBinding, so that RBAC has one source.
# The rule for namespaces comes along unused: a Role can't grant a list of all namespaces.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../rbac
patches:
  - target:
      kind: ClusterRole
      name: hashboard
    patch: |
      - {op: replace, path: /kind, value: Role}
  - target:
      kind: ClusterRoleBinding
      name: hashboard
    patch: |
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: replace, path: /roleRef/kind, value: Role}

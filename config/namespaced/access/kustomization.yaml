# The generated ClusterRole and its binding as a Role and a RoleBinding, so that RBAC has one source.
# The rule for namespaces is copied too but has no effect, because a Role can't allow listing namespaces.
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

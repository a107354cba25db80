# kustomize knows references only in built-in kinds. These let a prefix or suffix reach a Grafana's.
nameReference:
  - kind: PersistentVolumeClaim
    fieldSpecs:
      - {group: hashboard.dev, kind: Grafana, path: spec/persistentVolumeClaim/existingClaim}
  - kind: ConfigMap
    fieldSpecs:
      - {group: hashboard.dev, kind: Grafana, path: spec/configFrom/configMapRef/name}
  - kind: Secret
    fieldSpecs:
      - {group: hashboard.dev, kind: Grafana, path: spec/configFrom/secretRef/name}

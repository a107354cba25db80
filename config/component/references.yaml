# The references in Hashboard's own fields. A path means the same in every kind that has it.
nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/configMapRef/name}
      - {group: hashboard.dev, path: spec/valuesFrom/configMapRef/name}
      - {group: hashboard.dev, path: spec/valuesFrom/valueFrom/configMapKeyRef/name}
      - {group: hashboard.dev, path: spec/receivers/valuesFrom/valueFrom/configMapKeyRef/name}
      - {group: hashboard.dev, path: spec/patch/env/valueFrom/configMapKeyRef/name}
      - {group: hashboard.dev, path: spec/configFrom/configMapRef/name}
      - {group: hashboard.dev, path: spec/envFrom/configMapRef/name}
      - {group: hashboard.dev, path: spec/env/valueFrom/configMapKeyRef/name}
      - {group: hashboard.dev, path: spec/envFrom/configMapKeyRef/name}
      - {group: hashboard.dev, path: spec/envs/valueFrom/configMapKeyRef/name}
      - {group: hashboard.dev, path: spec/jsonnetLibraries/configMapRef/name}
      - {group: hashboard.dev, path: spec/configMapSelector/names}
      - {group: hashboard.dev, path: spec/valuesFrom/configMapSelector/names}
      - {group: hashboard.dev, path: spec/configFrom/configMapSelector/names}
  - kind: Secret
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/secretRef/name}
      - {group: hashboard.dev, path: spec/valuesFrom/secretRef/name}
      - {group: hashboard.dev, path: spec/valuesFrom/valueFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/receivers/valuesFrom/valueFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/patch/env/valueFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/configFrom/secretRef/name}
      - {group: hashboard.dev, path: spec/envFrom/secretRef/name}
      - {group: hashboard.dev, path: spec/env/valueFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/envFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/envs/valueFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/jsonnetLibraries/oci/pullSecretRef/name}
      - {group: hashboard.dev, path: spec/secretSelector/names}
      - {group: hashboard.dev, path: spec/urlAuthorization/basicAuth/username/name}
      - {group: hashboard.dev, path: spec/urlAuthorization/basicAuth/password/name}
      - {group: hashboard.dev, path: spec/urlAuthorization/bearerToken/name}
      - {group: hashboard.dev, path: spec/oci/pullSecretRef/name}
      - {group: hashboard.dev, path: spec/tokens/secretName}
      - {group: hashboard.dev, path: spec/external/apiKey/name}
      - {group: hashboard.dev, path: spec/external/adminUser/name}
      - {group: hashboard.dev, path: spec/external/adminPassword/name}
      - {group: hashboard.dev, path: spec/adminUser/name}
      - {group: hashboard.dev, path: spec/adminPassword/name}
      - {group: hashboard.dev, path: spec/client/headersFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/client/tls/certSecretRef/name}
      - {group: hashboard.dev, path: spec/serviceAccount/imagePullSecrets/name}
  - kind: Grafana
    group: hashboard.dev
    fieldSpecs:
      - {group: hashboard.dev, path: spec/instanceName}
  - kind: GrafanaFolder
    group: hashboard.dev
    fieldSpecs:
      - {group: hashboard.dev, path: spec/folderRef}
      - {group: hashboard.dev, path: spec/parentFolderRef}
  - kind: GrafanaDatasource
    group: hashboard.dev
    fieldSpecs:
      - {group: hashboard.dev, path: spec/datasourceRef}
  - kind: PersistentVolumeClaim
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/persistentVolumeClaim/existingClaim}
      - {group: hashboard.dev, path: spec/persistentVolumeClaim/spec/dataSource/name}
      - {group: hashboard.dev, path: spec/persistentVolumeClaim/spec/dataSourceRef/name}
  - kind: VolumeSnapshot
    group: snapshot.storage.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/persistentVolumeClaim/spec/dataSource/name}
      - {group: hashboard.dev, path: spec/persistentVolumeClaim/spec/dataSourceRef/name}
  - kind: PersistentVolume
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/persistentVolumeClaim/spec/volumeName}
  - kind: StorageClass
    group: storage.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/persistentVolumeClaim/spec/storageClassName}

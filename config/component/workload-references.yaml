# The references in the overrides of a Grafana that the operator runs.
nameReference:
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/containers/env/valueFrom/configMapKeyRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/containers/envFrom/configMapRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/initContainers/env/valueFrom/configMapKeyRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/initContainers/envFrom/configMapRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/configMap/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/projected/sources/configMap/name}
      - {group: hashboard.dev, path: spec/ingress/metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap}
  - kind: Secret
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/containers/env/valueFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/containers/envFrom/secretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/initContainers/env/valueFrom/secretKeyRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/initContainers/envFrom/secretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/imagePullSecrets/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/secret/secretName}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/projected/sources/secret/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/csi/nodePublishSecretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/azureFile/secretName}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/cephfs/secretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/cinder/secretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/flexVolume/secretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/iscsi/secretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/rbd/secretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/scaleIO/secretRef/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/storageos/secretRef/name}
      - {group: hashboard.dev, path: spec/ingress/spec/tls/secretName}
      - {group: hashboard.dev, path: spec/route/spec/tls/externalCertificate/name}
      - {group: hashboard.dev, path: spec/ingress/metadata/annotations/ingress.kubernetes.io\/auth-secret}
      - {group: hashboard.dev, path: spec/ingress/metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret}
      - {group: hashboard.dev, path: spec/ingress/metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret}
  - kind: ServiceAccount
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/serviceAccountName}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/serviceAccount}
  - kind: PersistentVolumeClaim
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/persistentVolumeClaim/claimName}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/ephemeral/volumeClaimTemplate/spec/dataSource/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/ephemeral/volumeClaimTemplate/spec/dataSourceRef/name}
  - kind: VolumeSnapshot
    group: snapshot.storage.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/ephemeral/volumeClaimTemplate/spec/dataSource/name}
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/ephemeral/volumeClaimTemplate/spec/dataSourceRef/name}
  - kind: PersistentVolume
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/ephemeral/volumeClaimTemplate/spec/volumeName}
  - kind: StorageClass
    group: storage.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/ephemeral/volumeClaimTemplate/spec/storageClassName}
  - kind: VolumeAttributesClass
    group: storage.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/ephemeral/volumeClaimTemplate/spec/volumeAttributesClassName}
  - kind: PriorityClass
    group: scheduling.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/priorityClassName}
  - kind: RuntimeClass
    group: node.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/runtimeClassName}
  - kind: ResourceClaim
    group: resource.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/resourceClaims/resourceClaimName}
  - kind: ResourceClaimTemplate
    group: resource.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/resourceClaims/resourceClaimTemplateName}
  - kind: PodGroup
    group: scheduling.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/schedulingGroup/podGroupName}
  - kind: ClusterTrustBundle
    group: certificates.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/deployment/spec/template/spec/volumes/projected/sources/clusterTrustBundle/name}
  - kind: Service
    version: v1
    fieldSpecs:
      - {group: hashboard.dev, path: spec/ingress/spec/defaultBackend/service/name}
      - {group: hashboard.dev, path: spec/ingress/spec/rules/http/paths/backend/service/name}
      - {group: hashboard.dev, path: spec/httpRoute/spec/rules/backendRefs/name}
      - {group: hashboard.dev, path: spec/httpRoute/spec/rules/filters/requestMirror/backendRef/name}
      - {group: hashboard.dev, path: spec/httpRoute/spec/rules/backendRefs/filters/requestMirror/backendRef/name}
      - {group: hashboard.dev, path: spec/route/spec/to/name}
      - {group: hashboard.dev, path: spec/route/spec/alternateBackends/name}
  - kind: IngressClass
    group: networking.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/ingress/spec/ingressClassName}
  - kind: Gateway
    group: gateway.networking.k8s.io
    fieldSpecs:
      - {group: hashboard.dev, path: spec/httpRoute/spec/parentRefs/name}

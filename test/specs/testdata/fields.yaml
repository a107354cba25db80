# What each text field of our kinds holds, by the end of its path.

# The names of these kinds of object. config/component must rewrite them.
references:
  v1/ConfigMap: [configMapRef/name, configMapSelector/names, configMapKeyRef/name, configMap/name, fastcgi-params-configmap]
  v1/Secret:
    [secretRef/name, secretKeyRef/name, secretSelector/names, secret/name, secretName, imagePullSecrets/name, nodePublishSecretRef/name,
     basicAuth/username/name, basicAuth/password/name, bearerToken/name, pullSecretRef/name, certSecretRef/name,
     apiKey/name, adminUser/name, adminPassword/name, auth-secret, auth-tls-secret, externalCertificate/name]
  hashboard.dev/v1beta1/Grafana: [instanceName]
  hashboard.dev/v1beta1/GrafanaFolder: [folderRef, parentFolderRef]
  hashboard.dev/v1beta1/GrafanaDatasource: [datasourceRef]
  v1/PersistentVolumeClaim: [existingClaim, persistentVolumeClaim/claimName, dataSource/name, dataSourceRef/name]
  snapshot.storage.k8s.io/v1/VolumeSnapshot: [dataSource/name, dataSourceRef/name]
  v1/PersistentVolume: [spec/volumeName]
  storage.k8s.io/v1/StorageClass: [storageClassName]
  storage.k8s.io/v1/VolumeAttributesClass: [volumeAttributesClassName]
  v1/ServiceAccount: [serviceAccountName, template/spec/serviceAccount]
  scheduling.k8s.io/v1/PriorityClass: [priorityClassName]
  node.k8s.io/v1/RuntimeClass: [runtimeClassName]
  resource.k8s.io/v1/ResourceClaim: [resourceClaimName]
  resource.k8s.io/v1/ResourceClaimTemplate: [resourceClaimTemplateName]
  scheduling.k8s.io/v1beta1/PodGroup: [podGroupName]
  certificates.k8s.io/v1/ClusterTrustBundle: [clusterTrustBundle/name]
  v1/Service: [service/name, backendRefs/name, backendRef/name, to/name, alternateBackends/name]
  networking.k8s.io/v1/IngressClass: [ingressClassName]
  gateway.networking.k8s.io/v1/Gateway: [parentRefs/name]

# A ConfigMap's name without its hash.
families: [configMapSelector/family, secretSelector/family]

# Not names in Kubernetes, or not ones that a prefix changes. config/component must leave them alone.
others:
  # Selectors, and parts of a reference
  - key
  - matchExpressions/operator
  - matchExpressions/values
  - configMapSelector/namespace
  - instanceNamespaces
  - teamNamespaces
  - overrides/name
  - overrides/namespace
  - exclude/name
  - exclude/namespace
  - exclude/item
  - apiGroup
  - kind
  # Names in Grafana
  - uid
  - defaultUID
  - title
  - folder
  - folderUID
  - parentFolderUID
  - homeDashboardUid
  - datasource/name
  - datasources/datasourceName
  - datasources/inputName
  - variables/name
  - plugins/name
  - spec/admins
  - spec/email
  - spec/members
  # A service account's tokens
  - tokens/expires
  - tokens/lifetime
  - tokens/name
  - tokens/overlap
  # Names in Grafana's alerting
  - spec/name
  - receiver
  - mute_time_intervals
  - active_time_intervals
  - dashboardUid
  - datasourceUID
  - datasourceUid
  - targetDatasourceUid
  # The content of rules, contact points, routes, timings and templates
  - spec/interval
  - rules/condition
  - rules/for
  - rules/keepFiringFor
  - data/queryType
  - data/refId
  - record/from
  - record/metric
  - spec/type
  - receivers/type
  - namespaceLabel
  - provenance
  - group_by
  - group_interval
  - group_wait
  - repeat_interval
  - matchers/name
  - matchers/value
  - object_matchers
  - time_intervals/days_of_month
  - time_intervals/location
  - time_intervals/months
  - time_intervals/weekdays
  - time_intervals/years
  - times/end_time
  - times/start_time
  - spec/template
  # A manifest's object and its patch
  - allowedAPIGroups
  - tenantNamespace
  - template/apiVersion
  - template/metadata/name
  - template/metadata/namespace
  - patch/scripts
  - grafanaRef/fieldPath
  # Content and settings
  - accessToken
  - contentCacheDuration
  - datasource/basicAuthUser
  - datasource/database
  - datasource/type
  - datasource/user
  - env/value
  - folderAnnotation
  - folderRoot
  - gracePeriod
  - gzipJson
  - headersFrom/name
  - json
  - oci/path
  - oci/reference
  - ownerID
  - patches/from
  - patches/path
  - permissions
  - replaceClaimUID
  - resyncPeriod
  - sha256
  - targetPath
  - url
  - variables/value
  - version
  # Jsonnet
  - spec/jsonnet
  - jsonnetLib/fileName
  - jsonnetLib/gzipJsonnetProject
  - jsonnetLib/jPath
  - jsonnetLibraries/prefix
  - envs/name
  - envs/value
  # Names within a pod
  - containers/name
  - initContainers/name
  - containerName
  - env/name
  - ports/name
  - port/name
  - volumes/name
  - volumeMounts/name
  - volumeDevices/name
  - fileKeyRef/volumeName
  - claims/name
  - resourceClaims/name
  - resizePolicy/resourceName
  - httpHeaders/name
  # Names of the node, the network and storage systems
  - nodeName
  - hostname
  - externalName
  - os/name
  - sysctls/name
  - dnsConfig/options/name
  - schedulerName
  - schedulingGates/name
  - evictionResponders/name
  - signerName
  - gmsaCredentialSpecName
  - runAsUserName
  - pdName
  - initiatorName
  - datasetName
  - shareName
  - storagePolicyName
  - diskName
  - scaleIO/volumeName
  - storageos/volumeName
  # An Ingress backend of any kind, which kustomize can't be told
  - resource/name

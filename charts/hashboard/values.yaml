image:
  # `make image` builds hashboard:dev. A package from `make dist` names its IMG here.
  repository: hashboard
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:..., which replaces the tag.
  digest: ""
  pullPolicy: ""
imagePullSecrets: []

# One replica is the leader, and the others stand by.
replicas: 1

# Existing namespaces to watch, with Roles and no ClusterRole. Defaults to the whole cluster.
watchNamespaces: []

# A label selector that makes this release one shard. Object names get a hash of it, so that
# releases for other shards can be installed next to this one.
watchLabelSelector: ""

crds:
  # Turn off when another release or an administrator owns the CRDs. Helm never deletes them.
  install: true

rbac:
  # Add Hashboard's kinds to the built-in view, edit and admin roles. Ignored with watchNamespaces.
  aggregate: true

serviceAccount:
  # For the operator's ServiceAccount.
  annotations: {}

monitoring:
  # These two need the Prometheus Operator's CRDs, and the labels that your Prometheus selects on.
  serviceMonitor:
    enabled: false
    labels: {}
  rules:
    enabled: false
    labels: {}
  # Delete it before you uninstall, because its finalizer needs a running operator.
  # A first install by Flux needs persistentClient: false in the HelmRelease.
  dashboard:
    enabled: false
    # Defaults to the release's namespace. Without an instanceSelector, the dashboard goes to the Grafanas there.
    namespace: ""
    labels: {}
    # Other fields of the GrafanaDashboard, such as instanceSelector and folder.
    spec: {}

# Flags of `hashboard run`, in camel case. One that is left out keeps the operator's default.
flags: {}
  # Serve grafana-operator's objects: all, or a list of kinds. This also grants the rights for it.
  # grafanaOperatorKinds: all
  # grafanaOperatorNamespaces: [shop]
  # grafanaOperatorLabelSelector: served-by=hashboard
  # crossNamespaceReaders: [monitoring]
  # followAppliers: false
  # argocdClusterNames: [production]
  # allowDownloadFrom: [10.0.0.0/8, "*.corp.example.com"]
  # grafanaComUrl: https://mirror.example.com
  # maxConcurrentReconciles: 8
  # defaultResyncPeriod: 10m
  # probeInterval: 10s
  # successorWait: 5s
  # cleanupTimeout: 1h
  # leaderElectionLeaseDuration: 15s
  # zapLogLevel: debug

# Certificate authorities that url, grafanaCom and oci downloads trust, in addition to the system's. Set one
# of pem, configMap and secret. The operator reads it as it starts.
downloadCA:
  # The certificates themselves, as with --set-file downloadCA.pem=ca.crt.
  pem: ""
  # The name of a ConfigMap or a Secret in the release's namespace, and the key that has them.
  configMap: ""
  secret: ""
  key: ca.crt

# Any other flags. They come last.
extraArgs: []

env: []

resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 512Mi

# Added to the pod and to every object but extraObjects, and to no selector.
commonLabels: {}
podLabels: {}
podAnnotations: {}

# Each field is added to, or replaces one of, {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}.
podSecurityContext: {}

extraVolumes: []
extraVolumeMounts: []

nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

podDisruptionBudget:
  enabled: false
  # Set at most one, to a number or a percentage. The default is maxUnavailable: 1.
  # A budget that would let no pod be evicted is refused.
  # maxUnavailable: 1
  # minAvailable: 1

# A policy for the operator's pods. `from` and `to` take the peers of a NetworkPolicy, and are anyone if empty.
networkPolicy:
  enabled: false
  metrics:
    from: []
  # Rules for Grafanas, downloads and proxies. Without any, all egress is allowed.
  egress: []
  # These two are allowed beside the rules in egress.
  dns:
    to: []
    # Defaults to [53], over UDP and TCP.
    ports: []
  apiServer:
    to: []
    # Defaults to [443, 6443].
    ports: []

# More objects for the release. A map is used as it is, and a string is run as a template.
extraObjects: []

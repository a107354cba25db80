---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: grafanas.hashboard.dev
spec:
  group: hashboard.dev
  names:
    categories:
    - hashboard
    kind: Grafana
    listKind: GrafanaList
    plural: grafanas
    shortNames:
    - hbg
    singular: grafana
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Grafana is an instance that dashboards and folders are written
          to.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: How to run or reach the instance, and who may write to it.
            properties:
              adminPassword:
                description: |-
                  The admin's password, from a Secret that is only read. It wins over security.admin_password
                  in the config. A change is made in Grafana, without a restart.
                properties:
                  key:
                    description: The key to read.
                    maxLength: 253
                    minLength: 1
                    type: string
                  name:
                    description: A name with a hash suffix is exact. A name without
                      one also follows its hashed generations.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - key
                - name
                type: object
              adminUser:
                description: |-
                  The admin's user name, from a Secret that is only read. It wins over security.admin_user in
                  the config. Once Grafana has a database, rename the user there before you change this.
                properties:
                  key:
                    description: The key to read.
                    maxLength: 253
                    minLength: 1
                    type: string
                  name:
                    description: A name with a hash suffix is exact. A name without
                      one also follows its hashed generations.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - key
                - name
                type: object
              allowedAPIGroups:
                description: |-
                  The API groups whose objects a GrafanaManifest may write, with this resource's credentials. Omitted, they are
                  dashboard.grafana.app, folder.grafana.app and playlist.grafana.app. [] allows none, "*" allows all, and
                  "*.ext.grafana.app" all that end so.
                items:
                  maxLength: 253
                  pattern: ^(\*|(\*\.)?[a-z0-9]([-a-z0-9.]*[a-z0-9])?)$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              allowedNamespaces:
                description: |-
                  Selects, by label, the other namespaces whose resources may write here. Omitted, none may;
                  {} admits all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              client:
                description: Settings for the HTTP client.
                properties:
                  headers:
                    additionalProperties:
                      type: string
                    description: Headers to add to every request.
                    maxProperties: 64
                    type: object
                  headersFrom:
                    description: Headers whose values come from Secrets. They replace
                      those of the same name in headers.
                    items:
                      description: HeaderFrom is an HTTP header whose value is in
                        a Secret.
                      properties:
                        name:
                          description: The header's name.
                          maxLength: 256
                          pattern: ^[a-zA-Z0-9][a-zA-Z0-9_.-]*$
                          type: string
                          x-kubernetes-validations:
                          - message: the Authorization header is made from the credentials;
                              have the proxy read another, such as Proxy-Authorization
                            rule: self.lowerAscii() != 'authorization'
                        secretKeyRef:
                          description: The header's value. Spaces and line breaks
                            around it are ignored.
                          properties:
                            key:
                              description: The key to read.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: A name with a hash suffix is exact. A name
                                without one also follows its hashed generations.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - name
                      - secretKeyRef
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  orgID:
                    description: The organisation to write to. Omitted, it is the
                      token's own, or 1 with a password.
                    format: int64
                    minimum: 1
                    type: integer
                  preferIngress:
                    description: |-
                      Reaches a Grafana that the operator runs through its Route, HTTPRoute or Ingress, once that is admitted
                      and has HTTPS, and through its Service otherwise. It has no effect with external.
                    type: boolean
                  timeout:
                    description: Seconds that one request may take. Omitted or zero,
                      it is 10.
                    format: int32
                    maximum: 600
                    minimum: 0
                    type: integer
                  tls:
                    description: How the server is verified, and the client certificate.
                    properties:
                      certSecretRef:
                        description: A Secret with ca.crt to verify the server, tls.crt
                          and tls.key for the client, or all three.
                        properties:
                          name:
                            description: A name with a hash suffix is exact. A name
                              without one also follows its hashed generations.
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      insecureSkipVerify:
                        description: Accepts any server certificate.
                        type: boolean
                    type: object
                  useKubeAuth:
                    description: |-
                      Signs in with a Kubernetes token whose audience is hashboard.dev/<namespace>/<name>. The operator sets up
                      auth.jwt in a Grafana that it runs. In an external one, you do.
                    type: boolean
                type: object
              config:
                description: |-
                  grafana.ini as section, key and value, merged over configFrom. A value is a string, number or
                  boolean. The section "global" holds the keys that come before any section.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              configFrom:
                description: YAML layers of the same shape as config, merged in order,
                  key by key. null removes a key.
                items:
                  description: ConfigLayer is one YAML document of settings.
                  properties:
                    configMapRef:
                      description: A key of a ConfigMap, by name.
                      properties:
                        key:
                          description: The key to read. Optional when the object has
                            one key.
                          maxLength: 253
                          type: string
                        name:
                          description: A name with a hash suffix is exact. A name
                            without one also follows its hashed generations.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    configMapSelector:
                      description: A key of a ConfigMap, by label.
                      properties:
                        family:
                          description: 'Limits the matches to one family: a name without
                            its hash.'
                          maxLength: 253
                          type: string
                        key:
                          description: The key to read. Optional when the ConfigMap
                            has one key.
                          maxLength: 253
                          type: string
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                        names:
                          description: |-
                            Limits the matches to the ConfigMaps with these names. A set fills it in for its members when
                            unrelated ConfigMaps have names that look like generations of one another.
                          items:
                            maxLength: 253
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        superseded:
                          description: |-
                            What happens to older generations. Keep, the default, never writes to them, so a revert is seen only
                            if your tool prunes. Unlabel removes one of the selected labels from them, so that applying one again
                            makes it the newest. Delete removes them once the newest is in Grafana.
                          enum:
                          - Keep
                          - Unlabel
                          - Delete
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-validations:
                      - message: 'set matchLabels or matchExpressions: an empty selector
                          would match every ConfigMap'
                        rule: (has(self.matchLabels) && size(self.matchLabels) > 0)
                          || (has(self.matchExpressions) && size(self.matchExpressions)
                          > 0)
                    secretRef:
                      description: A key of a Secret, by name.
                      properties:
                        key:
                          description: The key to read. Optional when the object has
                            one key.
                          maxLength: 253
                          type: string
                        name:
                          description: A name with a hash suffix is exact. A name
                            without one also follows its hashed generations.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: exactly one of the fields in [configMapRef configMapSelector
                      secretRef] must be set
                    rule: (has(self.configMapRef)?1:0)+(has(self.configMapSelector)?1:0)+(has(self.secretRef)?1:0)
                      == 1
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              deployment:
                description: Merged over the Deployment <name>-deployment. Its container
                  is named grafana.
                properties:
                  metadata:
                    description: The object's labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to add.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to add.
                        type: object
                    type: object
                  spec:
                    description: Any part of the object's spec, as a strategic merge
                      patch. An unknown field is reported in the status.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              external:
                description: A Grafana that runs elsewhere. Omitted, the operator
                  runs one.
                properties:
                  adminPassword:
                    description: The password for basic authentication.
                    properties:
                      key:
                        description: The key to read.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: A name with a hash suffix is exact. A name without
                          one also follows its hashed generations.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  adminUser:
                    description: The user name for basic authentication.
                    properties:
                      key:
                        description: The key to read.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: A name with a hash suffix is exact. A name without
                          one also follows its hashed generations.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  apiKey:
                    description: A service account token. Prefer it to a password,
                      which costs Grafana far more per request.
                    properties:
                      key:
                        description: The key to read.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: A name with a hash suffix is exact. A name without
                          one also follows its hashed generations.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  tenantNamespace:
                    description: |-
                      The namespace under /apis that GrafanaManifests are written to, such as stacks-1234 in Grafana Cloud. Omitted,
                      it is the one that Grafana reports. It can't choose another organisation; client.orgID does that.
                    maxLength: 63
                    type: string
                  url:
                    description: Grafana's address, with its sub-path if it has one.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must start with http:// or https://, and hold no credentials,
                        query or spaces
                      rule: self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')
                required:
                - url
                type: object
                x-kubernetes-validations:
                - message: set either apiKey, or both adminUser and adminPassword
                  rule: 'has(self.apiKey) ? !has(self.adminUser) && !has(self.adminPassword)
                    : has(self.adminUser) == has(self.adminPassword)'
              httpRoute:
                description: |-
                  Creates the Gateway API HTTPRoute <name>-httproute. A rule without backends routes to Grafana, unless
                  it redirects.
                properties:
                  metadata:
                    description: The object's labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to add.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to add.
                        type: object
                    type: object
                  spec:
                    description: Any part of the object's spec, as a strategic merge
                      patch. An unknown field is reported in the status.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              ingress:
                description: Creates the Ingress <name>-ingress. A rule without paths
                  routes to Grafana.
                properties:
                  metadata:
                    description: The object's labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to add.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to add.
                        type: object
                    type: object
                  spec:
                    description: Any part of the object's spec, as a strategic merge
                      patch. An unknown field is reported in the status.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              ownerID:
                description: |-
                  Identifies this resource in the ownership marks that Hashboard writes to Grafana. It defaults to
                  namespace/name. Clusters that share one Grafana each need their own ID. Keep the ID when you rebuild
                  a cluster or rename this resource.
                maxLength: 320
                type: string
              persistentVolumeClaim:
                description: Keeps Grafana's data on a PVC. Omitted, each new pod
                  starts empty.
                properties:
                  existingClaim:
                    description: An existing PVC to mount instead of <name>-pvc. The
                      operator never writes to it.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  metadata:
                    description: The PVC's labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to add.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to add.
                        type: object
                    type: object
                  replaceClaimUID:
                    description: |-
                      Deletes the PVC that has this metadata.uid, with all its data, and creates a new one. The new PVC has
                      another uid, so this acts only once.
                    pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                    type: string
                  retentionPolicy:
                    description: |-
                      What happens to the PVC when this resource is deleted. Retain, the default, keeps it and the admin
                      credentials. Removing persistentVolumeClaim keeps them under either policy.
                    enum:
                    - Retain
                    - Delete
                    type: string
                  spec:
                    description: The PVC's spec. Once the PVC exists it can only grow;
                      any other change is reported and not made.
                    properties:
                      accessModes:
                        description: How the volume may be mounted. Omitted, a new
                          PVC is ReadWriteOnce.
                        items:
                          enum:
                          - ReadWriteOnce
                          - ReadWriteOncePod
                          - ReadWriteMany
                          type: string
                        type: array
                        x-kubernetes-list-type: set
                      dataSource:
                        description: A snapshot or another PVC to fill a new PVC from.
                        properties:
                          apiGroup:
                            description: |-
                              APIGroup is the group for the resource being referenced.
                              If APIGroup is not specified, the specified Kind must be in the core API group.
                              For any other third-party types, APIGroup is required.
                            type: string
                          kind:
                            description: Kind is the type of resource being referenced
                            type: string
                          name:
                            description: Name is the name of resource being referenced
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                        x-kubernetes-map-type: atomic
                      dataSourceRef:
                        description: Like dataSource, and also accepts a volume populator.
                        properties:
                          apiGroup:
                            description: |-
                              APIGroup is the group for the resource being referenced.
                              If APIGroup is not specified, the specified Kind must be in the core API group.
                              For any other third-party types, APIGroup is required.
                            type: string
                          kind:
                            description: Kind is the type of resource being referenced
                            type: string
                          name:
                            description: Name is the name of resource being referenced
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                        x-kubernetes-map-type: atomic
                      resources:
                        description: The size of the volume.
                        properties:
                          requests:
                            description: The minimum size of the volume.
                            properties:
                              storage:
                                anyOf:
                                - type: integer
                                - type: string
                                description: A size such as 20Gi. Omitted, a new PVC
                                  asks for 10Gi.
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: must be a size such as 20Gi
                                  rule: 'type(self) == int ? self > 0 : self.matches(''^[0-9.]{1,18}([KMGTP]i|[kMGTP])?$'')
                                    && self.matches(''[1-9]'')'
                            type: object
                        type: object
                      selector:
                        description: Limits, by label, the volumes that the PVC may
                          bind to.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                      storageClassName:
                        description: The StorageClass. Omitted, it is the cluster's
                          default; "" is none.
                        type: string
                      volumeName:
                        description: The PersistentVolume to bind to. Leave it out
                          unless you made that volume yourself.
                        type: string
                    type: object
                type: object
                x-kubernetes-validations:
                - message: 'an existingClaim is only mounted: remove metadata, spec,
                    retentionPolicy and replaceClaimUID'
                  rule: '!has(self.existingClaim) || !(has(self.metadata) || has(self.spec)
                    || has(self.retentionPolicy) || has(self.replaceClaimUID))'
              plugins:
                description: Plugins to install, in addition to those that dashboards
                  and other resources ask for.
                items:
                  description: |-
                    Plugin is a Grafana plugin from the catalog. It is installed on the instances
                    that the operator runs; an external Grafana must already have it.
                  properties:
                    name:
                      description: The plugin's id, such as grafana-clock-panel.
                      maxLength: 128
                      pattern: ^[a-zA-Z0-9][a-zA-Z0-9._-]*$
                      type: string
                    version:
                      description: A version such as 2.1.0. Omitted, it is latest.
                        Where resources disagree, the highest wins.
                      maxLength: 64
                      pattern: ^(latest|v?[0-9]+\.[0-9]+\.[0-9]+([-+][a-zA-Z0-9.+-]+)?)$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              preferences:
                description: Preferences of the organisation.
                properties:
                  homeDashboardUid:
                    description: The uid of the dashboard to show as the home page.
                      It is set once that dashboard exists.
                    pattern: ^[a-zA-Z0-9_-]{1,40}$
                    type: string
                type: object
              removalGuard:
                description: |-
                  Holds every mass removal until it is confirmed. A mass removal is more than five objects, and more
                  than half of what Hashboard manages in this Grafana. Deleting a resource still completes, but its
                  object stays in Grafana, and the resource takes it back if it is restored.
                type: boolean
              route:
                description: |-
                  Creates the OpenShift Route <name>-route. By default it routes to Grafana, ends TLS at the router, and has
                  a host that OpenShift generates.
                properties:
                  metadata:
                    description: The object's labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to add.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to add.
                        type: object
                    type: object
                  spec:
                    description: Any part of the object's spec, as a strategic merge
                      patch. An unknown field is reported in the status.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              service:
                description: Merged over the Service <name>-service. Its port is named
                  grafana.
                properties:
                  metadata:
                    description: The object's labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to add.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to add.
                        type: object
                    type: object
                  spec:
                    description: Any part of the object's spec, as a strategic merge
                      patch. An unknown field is reported in the status.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              serviceAccount:
                description: Merged over the ServiceAccount <name>-sa.
                properties:
                  automountServiceAccountToken:
                    description: Gives the pod a token for the Kubernetes API, as
                      a sidecar may need.
                    type: boolean
                  imagePullSecrets:
                    description: Secrets for pulling images.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                    x-kubernetes-list-type: atomic
                  metadata:
                    description: The ServiceAccount's labels and annotations.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations to add.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels to add.
                        type: object
                    type: object
                type: object
              suspend:
                description: |-
                  Stops all writes for this resource: to its workload, its admin password and its preferences.
                  Dashboards and other resources still reach the instance.
                type: boolean
              teamNamespaces:
                description: |-
                  The other namespaces whose GrafanaTeams may write here, if allowedNamespaces admits them too. Omitted,
                  none may. Whoever writes a team decides who has the permissions that name it.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              version:
                description: |-
                  A tag of docker.io/grafana/grafana, or a whole image reference. Omitted, it is the version
                  that this release of the operator pins, so upgrading the operator may upgrade Grafana.
                maxLength: 512
                pattern: ^[a-zA-Z0-9][a-zA-Z0-9._:/@-]*$
                type: string
            type: object
            x-kubernetes-validations:
            - message: 'with external, the operator runs nothing: remove version,
                config, configFrom, plugins, deployment, service, serviceAccount,
                ingress, httpRoute, route and persistentVolumeClaim'
              rule: '!has(self.external) || !(has(self.version) || has(self.config)
                || has(self.configFrom) || has(self.plugins) || has(self.deployment)
                || has(self.service) || has(self.serviceAccount) || has(self.ingress)
                || has(self.httpRoute) || has(self.route) || has(self.persistentVolumeClaim))'
            - message: with external, the login goes in external.adminUser and external.adminPassword
              rule: '!has(self.external) || !(has(self.adminUser) || has(self.adminPassword))'
            - message: in external, set either apiKey, or both adminUser and adminPassword;
                with client.useKubeAuth, set none of them
              rule: '!has(self.external) || (has(self.external.apiKey) || has(self.external.adminUser)
                || has(self.external.adminPassword)) != (has(self.client) && has(self.client.useKubeAuth)
                && self.client.useKubeAuth)'
          status:
            default:
              observedGeneration: -1
            description: Whether the instance answers and accepts the credentials.
            properties:
              choices:
                description: For each reference to a ConfigMap or Secret, which generation
                  won and the order observed.
                items:
                  description: Choice records which generation a reference resolved
                    to, so that a restart cannot change it.
                  properties:
                    applier:
                      description: What Argo CD or Flux last said about the generations.
                        It is set only while there are several.
                      properties:
                        name:
                          description: The Application or Kustomization, as in "Application
                            argocd/shop".
                          type: string
                        outdatedSyncStartedAt:
                          description: When Argo CD started its last sync, if it has
                            since moved to another commit that needed none.
                          type: string
                        ruledOut:
                          description: The objects that it doesn't want, and that
                            would otherwise win or make the selector too wide.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        ruledOutDeclaredAt:
                          description: When the newest object in ruledOut was declared.
                            One that is declared again later is no longer ruled out.
                          format: date-time
                          type: string
                      required:
                      - name
                      type: object
                    doubt:
                      description: Why a generation that Argo CD or Flux seems to
                        want is not the winner.
                      type: string
                    field:
                      description: The field of the spec that holds the reference.
                      type: string
                    flips:
                      description: The current run of reverts between two generations.
                      properties:
                        count:
                          description: The number of switches in a row.
                          format: int32
                          type: integer
                        first:
                          description: When the first of them happened.
                          format: date-time
                          type: string
                        last:
                          description: When the last of them happened.
                          format: date-time
                          type: string
                        loser:
                          description: The generation that lost the last switch.
                          type: string
                      required:
                      - count
                      - first
                      - last
                      - loser
                      type: object
                    generations:
                      description: The newest ten generations that matched, newest
                        first.
                      items:
                        description: Generation is one declaration of a ConfigMap
                          or Secret.
                        properties:
                          comeback:
                            description: Set when a label that Hashboard removed is
                              put back. It tells apart declarations within one second.
                            type: string
                          declaredAt:
                            description: When it was created or last applied with
                              a change.
                            format: date-time
                            type: string
                          name:
                            description: The object's name.
                            type: string
                          tied:
                            description: It was declared in the same second as a neighbour
                              in this list, and their order was not observed.
                            type: boolean
                          uid:
                            description: The object's metadata.uid or, for a Secret,
                              a hash of it.
                            type: string
                          uncertain:
                            description: Its place in the order is not known, as after
                              a restore from backup.
                            type: boolean
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    keyHeldBy:
                      description: The family that has held the key, where the reference
                        names one.
                      properties:
                        family:
                          description: The name without its hash.
                          type: string
                        key:
                          description: The key.
                          type: string
                      required:
                      - family
                      - key
                      type: object
                    missingSince:
                      description: When that layer disappeared. The last rendered
                        content stays in use for the grace period from then.
                      format: date-time
                      type: string
                    presentAs:
                      description: For an optional layer, the reference that it had
                        when it last existed.
                      type: string
                    winner:
                      description: The generation that won, whether or not its content
                        is valid.
                      type: string
                  required:
                  - field
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: The Ready condition and, while Ready is not true, Reconciling
                  or Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              homeDashboardUid:
                description: |-
                  The home dashboard that the operator last set. It is unset in Grafana when the spec no longer names
                  one.
                type: string
              lastHandledSyncNow:
                description: The last value of the annotation hashboard.dev/sync-now
                  that was acted on. Ready has the outcome.
                type: string
              massRemoval:
                description: The objects of a mass removal, until they are declared
                  again or removed.
                properties:
                  changedAt:
                    description: When an object last joined the list or was declared
                      again. The ten-minute delay starts at this time.
                    format: date-time
                    type: string
                  needsConfirmation:
                    description: The objects were held under removalGuard, so only
                      a confirmation removes them.
                    type: boolean
                  objects:
                    description: The objects, grouped by kind and state.
                    items:
                      description: RemovalGroup is the objects of one kind that are
                        in the same state.
                      properties:
                        approved:
                          description: Their removal was confirmed, or has waited
                            long enough.
                          type: boolean
                        kind:
                          description: The kind of resource that declared them.
                          type: string
                        resourceDeleted:
                          description: Their resources were deleted, so this list
                            is the only record of these objects.
                          type: boolean
                        uids:
                          description: Their uids, sorted.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - kind
                      - uids
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - changedAt
                - objects
                type: object
              observedGeneration:
                description: The metadata.generation that this status describes.
                format: int64
                type: integer
              version:
                description: The version that Grafana last reported.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'the name goes into a Service''s: use at most 55 lower-case letters,
            digits and hyphens, starting with a letter'
          rule: has(self.spec.external) || self.metadata.name.matches('^[a-z]([-a-z0-9]{0,53}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}

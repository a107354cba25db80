---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: grafanadashboardsets.hashboard.dev
spec:
  group: hashboard.dev
  names:
    categories:
    - hashboard
    kind: GrafanaDashboardSet
    listKind: GrafanaDashboardSetList
    plural: grafanadashboardsets
    shortNames:
    - hbds
    singular: grafanadashboardset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.members
      name: Members
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: GrafanaDashboardSet makes a GrafanaDashboard of every key of
          every ConfigMap and Secret that it selects.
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
            description: Which ConfigMaps become dashboards, and with what settings.
            properties:
              adopt:
                description: |-
                  Takes over an object of the same uid that someone made in Grafana, or that Hashboard made for
                  another namespace. It never takes one that another resource or another Hashboard owner holds.
                type: boolean
              allowCrossNamespaceImport:
                description: |-
                  Lets instanceSelector match in other namespaces. A Grafana there must also admit this
                  namespace in its spec.allowedNamespaces.
                type: boolean
              configMapSelector:
                description: Selects ConfigMaps by label. Each key of the current
                  generation of each becomes a dashboard.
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
                  rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions)
                    && size(self.matchExpressions) > 0)
              contentCacheDuration:
                description: |-
                  How long the download of a key that ends in .url is used before the server is checked for changes.
                  If omitted or zero, it is used until the address changes.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 10m or 24h, of at most
                    ten years
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                    && duration(self) <= duration('87600h')
              datasources:
                description: |-
                  Maps an export's inputs to datasources. An input that is left out resolves, on each Grafana,
                  to the default or only datasource of its type.
                items:
                  description: DatasourceMapping fills one input of an exported dashboard.
                  properties:
                    datasourceName:
                      description: The datasource's name or uid or, for a constant
                        input, its value.
                      minLength: 1
                      type: string
                    inputName:
                      description: The input's name, such as DS_PROMETHEUS.
                      minLength: 1
                      type: string
                  required:
                  - datasourceName
                  - inputName
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - inputName
                x-kubernetes-list-type: map
              deletionPolicy:
                description: |-
                  What happens in Grafana when this resource is deleted, changes its uid or stops selecting that
                  Grafana. Delete, the default, removes the object. Orphan leaves it and gives up ownership.
                enum:
                - Delete
                - Orphan
                type: string
              driftPolicy:
                description: |-
                  What happens to a change made in Grafana. Correct, the default, reverts it. Report and Ignore
                  leave it until the source next changes; Report also sets the Drifted condition.
                  A deleted object is restored under every policy.
                enum:
                - Correct
                - Report
                - Ignore
                type: string
              envFrom:
                description: Keys of ConfigMaps and Secrets for Jsonnet's std.extVar.
                  Each variable is named after its key.
                items:
                  description: JsonnetVariableSource is one key, or all keys, of a
                    ConfigMap or Secret in this namespace.
                  properties:
                    configMapKeyRef:
                      description: A key of a ConfigMap.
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
                        optional:
                          description: Allows the object or its key to be absent.
                            If it disappears, the value is dropped after ten minutes.
                          type: boolean
                      required:
                      - key
                      - name
                      type: object
                    configMapRef:
                      description: Every key of a ConfigMap.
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
                    secretKeyRef:
                      description: A key of a Secret.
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
                        optional:
                          description: Allows the object or its key to be absent.
                            If it disappears, the value is dropped after ten minutes.
                          type: boolean
                      required:
                      - key
                      - name
                      type: object
                    secretRef:
                      description: Every key of a Secret.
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
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of configMapKeyRef, secretKeyRef, configMapRef
                      and secretRef
                    rule: '[has(self.configMapKeyRef), has(self.secretKeyRef), has(self.configMapRef),
                      has(self.secretRef)].exists_one(given, given)'
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              envs:
                description: Variables for Jsonnet's std.extVar. They go over those
                  of envFrom.
                items:
                  description: JsonnetVariable is one external variable. Its value
                    is text.
                  properties:
                    name:
                      description: The name that std.extVar takes.
                      maxLength: 253
                      minLength: 1
                      type: string
                    value:
                      description: The value. The default is empty.
                      type: string
                    valueFrom:
                      description: A key that holds the value.
                      properties:
                        configMapKeyRef:
                          description: A key of a ConfigMap.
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
                            optional:
                              description: Allows the object or its key to be absent.
                                If it disappears, the value is dropped after ten minutes.
                              type: boolean
                          required:
                          - key
                          - name
                          type: object
                        secretKeyRef:
                          description: A key of a Secret.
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
                            optional:
                              description: Allows the object or its key to be absent.
                                If it disappears, the value is dropped after ten minutes.
                              type: boolean
                          required:
                          - key
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef and configMapKeyRef
                        rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set either value or valueFrom
                    rule: '!has(self.value) || !has(self.valueFrom)'
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              evaluateJsonnet:
                description: Makes a dashboard of each key that ends in .jsonnet.
                  Otherwise those keys are skipped.
                type: boolean
              folder:
                description: |-
                  The folder, as a path of titles such as Team/Shop. Missing folders are created. Write \/ for a
                  slash within a title. General is the top level. The default is the name of this namespace, or
                  General for a set.
                maxLength: 2048
                type: string
              folderAnnotation:
                description: |-
                  The ConfigMap annotation that gives a folder path, in place of this set's folder. Omitted, it is
                  grafana_folder or k8s-sidecar-target-directory.
                maxLength: 317
                type: string
              folderRef:
                description: The name of a GrafanaFolder in this namespace.
                maxLength: 253
                type: string
              folderRoot:
                description: |-
                  The directory that maps to Grafana's top level, for folder annotations that hold an absolute path.
                  Set it to the Grafana chart's sidecar.dashboards.folder. Common directories, such as /tmp/dashboards,
                  are recognised without it.
                maxLength: 2048
                pattern: ^/
                type: string
              folderUID:
                description: The uid of a folder that exists in Grafana.
                maxLength: 40
                pattern: ^[a-zA-Z0-9_-]+$
                type: string
              gracePeriod:
                description: |-
                  How long an optional layer of values, or a set's ConfigMap, may be missing before that takes
                  effect. It covers the gap between pruning and applying. The default is 10m.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 10m or 24h, of at most
                    ten years
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                    && duration(self) <= duration('87600h')
              instanceNamespaces:
                description: |-
                  Limits the selected Grafanas to these namespaces. Include this resource's own namespace if it is
                  still wanted. Content from a Secret reaches another namespace only if that is listed here.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              instanceSelector:
                description: |-
                  Selects the Grafana resources to write to. Omitted, it selects every Grafana in this namespace. The
                  object is removed from a Grafana that stops matching, unless no Grafana matches any more.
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
              jsonnetLibraries:
                description: Further files that Jsonnet may import. Later libraries
                  are searched first.
                items:
                  description: JsonnetLibrary is a directory of files to import. A
                    directory named vendor at its top is searched too.
                  properties:
                    configMapRef:
                      description: A ConfigMap whose keys are the files. A key that
                        ends in .tar.gz or .tgz is unpacked.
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
                    oci:
                      description: An OCI artifact or image whose layers hold the
                        files.
                      properties:
                        insecurePlainHTTP:
                          description: Uses HTTP in place of HTTPS.
                          type: boolean
                        pullSecretRef:
                          description: A Secret of type kubernetes.io/dockerconfigjson.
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
                        reference:
                          description: |-
                            The artifact, as registry/repository:tag or registry/repository@sha256:digest. A tag is
                            looked up once, and again when hashboard.dev/sync-now requests it.
                          maxLength: 512
                          minLength: 3
                          type: string
                      required:
                      - reference
                      type: object
                    prefix:
                      description: The directory that imports name the files in, such
                        as github.com/example/panels. The default is none.
                      maxLength: 1024
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: set either configMapRef or oci
                    rule: has(self.configMapRef) != has(self.oci)
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              namespaceSelector:
                description: |-
                  Selects the namespaces to look for ConfigMaps in; {} selects all. Omitted, only the set's own is used. To use this
                  field, list the set's namespace in the operator's --cross-namespace-readers.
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
              overrides:
                description: Changes to single members, for ConfigMaps that you can't
                  edit. All that match a member apply, in order.
                items:
                  description: DashboardOverride changes the members that it matches.
                  properties:
                    datasources:
                      description: Mappings of inputs. They go over the set's.
                      items:
                        description: DatasourceMapping fills one input of an exported
                          dashboard.
                        properties:
                          datasourceName:
                            description: The datasource's name or uid or, for a constant
                              input, its value.
                            minLength: 1
                            type: string
                          inputName:
                            description: The input's name, such as DS_PROMETHEUS.
                            minLength: 1
                            type: string
                        required:
                        - datasourceName
                        - inputName
                        type: object
                      type: array
                      x-kubernetes-list-map-keys:
                      - inputName
                      x-kubernetes-list-type: map
                    exclude:
                      description: Leaves the dashboard out. One that is in Grafana
                        is removed, as if its key had gone.
                      type: boolean
                    folder:
                      description: The folder, as a path of titles, in place of the
                        annotation's and the set's.
                      maxLength: 2048
                      type: string
                    key:
                      description: The key in it.
                      maxLength: 253
                      pattern: ^[-._a-zA-Z0-9*?]+$
                      type: string
                    name:
                      description: The name of the ConfigMap or other object, without
                        its hash.
                      maxLength: 253
                      pattern: ^[-._a-zA-Z0-9*?]+$
                      type: string
                    namespace:
                      description: Its namespace.
                      maxLength: 63
                      pattern: ^[-a-z0-9*?]+$
                      type: string
                    patches:
                      description: RFC 6902 operations. They follow the set's.
                      items:
                        description: Patch is one RFC 6902 operation.
                        properties:
                          from:
                            description: The location to move or copy from.
                            pattern: ^(/|$)
                            type: string
                          op:
                            description: The operation.
                            enum:
                            - add
                            - remove
                            - replace
                            - move
                            - copy
                            - test
                            type: string
                          path:
                            description: The location to act on, as a JSON pointer
                              such as /panels/0/title.
                            pattern: ^(/|$)
                            type: string
                          value:
                            description: The value to add, replace with or test for.
                              Omitted, it is null.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - op
                        - path
                        type: object
                        x-kubernetes-validations:
                        - message: from goes with move and copy, and with nothing
                            else
                          rule: has(self.from) == (self.op == 'move' || self.op ==
                            'copy')
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    uid:
                      description: The uid, in place of the content's.
                      maxLength: 40
                      pattern: ^[a-zA-Z0-9_-]+$
                      type: string
                  type: object
                  x-kubernetes-validations:
                  - message: 'set name, key or namespace: an override with none would
                      match every member'
                    rule: has(self.name) || has(self.key) || has(self.__namespace__)
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              patches:
                description: RFC 6902 operations, for what a merge can't reach, such
                  as one item of a list.
                items:
                  description: Patch is one RFC 6902 operation.
                  properties:
                    from:
                      description: The location to move or copy from.
                      pattern: ^(/|$)
                      type: string
                    op:
                      description: The operation.
                      enum:
                      - add
                      - remove
                      - replace
                      - move
                      - copy
                      - test
                      type: string
                    path:
                      description: The location to act on, as a JSON pointer such
                        as /panels/0/title.
                      pattern: ^(/|$)
                      type: string
                    value:
                      description: The value to add, replace with or test for. Omitted,
                        it is null.
                      nullable: true
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - op
                  - path
                  type: object
                  x-kubernetes-validations:
                  - message: from goes with move and copy, and with nothing else
                    rule: has(self.from) == (self.op == 'move' || self.op == 'copy')
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              plugins:
                description: Plugins that the dashboard needs. They are installed
                  on the instances that the operator runs.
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
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              resyncPeriod:
                description: |-
                  How often Grafana is checked for drift, at most once a second. Omitted or zero, it is the
                  operator's default of 10m. Changes in the cluster never wait for it.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 10m or 24h, of at most
                    ten years
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                    && duration(self) <= duration('87600h')
              secretSelector:
                description: Selects Secrets by label in the same way, in the set's
                  own namespace only.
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
                x-kubernetes-validations:
                - message: 'set matchLabels or matchExpressions: an empty selector
                    would match everything'
                  rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions)
                    && size(self.matchExpressions) > 0)
              suspend:
                description: Stops all writes for this resource. Deleting the resource
                  still follows deletionPolicy.
                type: boolean
              values:
                description: |-
                  Values to merge after valuesFrom. Client-side apply drops nulls from this field, so put removals in
                  valuesFrom or patches.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: |-
                  Layers of YAML or JSON to merge over the content, in order. Maps merge at every depth, lists
                  and scalars replace, and null removes a key.
                items:
                  description: ValuesLayer is one layer of values.
                  properties:
                    configMapRef:
                      description: Follows a ConfigMap in this namespace by name.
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
                      description: Follows the current generation among the ConfigMaps
                        in this namespace that match by label.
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
                    optional:
                      description: Allows the object or its key to be absent. If it
                        disappears, the layer is dropped after gracePeriod.
                      type: boolean
                    secretRef:
                      description: Follows a Secret in this namespace by name.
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
                  - message: set exactly one of configMapRef, configMapSelector and
                      secretRef
                    rule: '[has(self.configMapRef), has(self.configMapSelector), has(self.secretRef)].exists_one(given,
                      given)'
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              variables:
                description: Defaults for template variables. A name that the dashboard
                  doesn't have is ignored.
                items:
                  description: Variable sets a template variable's default.
                  properties:
                    name:
                      description: The variable's name.
                      minLength: 1
                      type: string
                    value:
                      description: The value that is selected when the dashboard opens.
                      type: string
                  required:
                  - name
                  - value
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - message: set configMapSelector, secretSelector or both
              rule: has(self.configMapSelector) || has(self.secretSelector)
            - message: envs, envFrom and jsonnetLibraries need evaluateJsonnet
              rule: '!has(self.envs) && !has(self.envFrom) && !has(self.jsonnetLibraries)
                || has(self.evaluateJsonnet) && self.evaluateJsonnet'
            - message: set at most one of folder, folderUID and folderRef
              rule: '[has(self.folder), has(self.folderUID), has(self.folderRef)].filter(given,
                given).size() <= 1'
          status:
            default:
              observedGeneration: -1
            description: How many members are ready, and which have failed.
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
              failed:
                description: How many of them have failed.
                format: int32
                type: integer
              failures:
                description: The first twenty failures.
                items:
                  description: MemberFailure says why one member isn't Ready.
                  properties:
                    message:
                      description: The message of its Ready condition.
                      type: string
                    name:
                      description: The member's resource, or what declares it if it
                        has none yet.
                      type: string
                    reason:
                      description: The reason of its Ready condition.
                      type: string
                    source:
                      description: The object that declares the member, as in "ConfigMap
                        shop/dashboards", if that is known.
                      type: string
                  required:
                  - message
                  - name
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lastHandledSyncNow:
                description: The last value of the annotation hashboard.dev/sync-now
                  that was acted on. Ready has the outcome.
                type: string
              leaving:
                description: The number of members that are no longer declared and
                  not yet removed.
                format: int32
                type: integer
              members:
                description: The number of resources that the selected objects declare.
                format: int32
                type: integer
              missing:
                description: The members that are no longer declared, and since when.
                items:
                  description: MissingMember is a member whose key or ConfigMap has
                    gone.
                  properties:
                    held:
                      description: The member is part of a mass removal. It stays
                        until that is confirmed or it is declared again.
                      type: boolean
                    name:
                      description: The member's resource.
                      type: string
                    since:
                      description: When its key or ConfigMap was first found missing.
                      format: date-time
                      type: string
                  required:
                  - name
                  - since
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              missingChangedAt:
                description: When a member last went missing or came back. Removals
                  wait until such changes have stopped.
                format: date-time
                type: string
              observedGeneration:
                description: The metadata.generation that this status describes.
                format: int64
                type: integer
              ready:
                description: How many of them are Ready.
                format: int32
                type: integer
              skipped:
                description: The number of keys that were skipped because they clearly
                  hold something else.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

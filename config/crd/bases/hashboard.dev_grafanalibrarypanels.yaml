---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: grafanalibrarypanels.hashboard.dev
spec:
  group: hashboard.dev
  names:
    categories:
    - hashboard
    kind: GrafanaLibraryPanel
    listKind: GrafanaLibraryPanelList
    plural: grafanalibrarypanels
    shortNames:
    - hblp
    singular: grafanalibrarypanel
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.source.name
      name: Source
      type: string
    - jsonPath: .status.conditions[?(@.type=="Drifted")].status
      name: Drifted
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
        description: GrafanaLibraryPanel keeps one library panel in Grafana. It is
          not deleted while a dashboard uses it.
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
            description: Where the panel comes from and where it goes.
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
              configMapRef:
                description: Follows a ConfigMap in this namespace by name.
                properties:
                  key:
                    description: The key to read. Optional when the object has one
                      key.
                    maxLength: 253
                    type: string
                  name:
                    description: A name with a hash suffix is exact. A name without
                      one also follows its hashed generations.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              configMapSelector:
                description: Follows the current generation among the ConfigMaps that
                  match by label.
                properties:
                  family:
                    description: 'Limits the matches to one family: a name without
                      its hash.'
                    maxLength: 253
                    type: string
                  holdsURL:
                    description: The key holds an address, and the content is downloaded
                      from there as from url.
                    type: boolean
                  key:
                    description: The key to read. Optional when the ConfigMap has
                      one key.
                    maxLength: 253
                    type: string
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
                  names:
                    description: |-
                      Limits the matches to the ConfigMaps with these names. A set fills it in for its members when
                      unrelated ConfigMaps have names that look like generations of one another.
                    items:
                      maxLength: 253
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  namespace:
                    description: |-
                      The namespace to look in. For any namespace but its own, this resource's namespace must be listed in
                      the operator's --cross-namespace-readers.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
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
                  How long a download is used before the server is checked for changes. If omitted or zero, it is used
                  until the address or its credentials change, or hashboard.dev/sync-now requests a new download. A
                  restart of the operator does not shorten this.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 30s, 10m or 24h, of at most
                    ten years
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                    && duration(self) <= duration('87600h')
              datasources:
                description: Maps inputs such as ${DS_PROMETHEUS} to datasources.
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
              folder:
                description: The folder, as a path of titles. Missing folders are
                  created. The default is the top level.
                maxLength: 2048
                type: string
              folderRef:
                description: The name of a GrafanaFolder in this namespace.
                maxLength: 253
                type: string
              folderUID:
                description: The uid of a folder that exists in Grafana.
                maxLength: 40
                pattern: ^[a-zA-Z0-9_-]+$
                type: string
              grafanaCom:
                description: A dashboard published on grafana.com.
                properties:
                  id:
                    description: The number in the dashboard's address.
                    format: int64
                    minimum: 1
                    type: integer
                  revision:
                    description: The revision. Omitted, it is the latest.
                    format: int64
                    minimum: 1
                    type: integer
                required:
                - id
                type: object
              gzipJson:
                description: The content itself, gzipped and then base64-encoded.
                minLength: 1
                type: string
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
              json:
                description: The content itself, as JSON or YAML.
                minLength: 1
                type: string
              jsonnet:
                description: A Jsonnet program that gives the content. A key of a
                  ConfigMap or Secret that ends in .jsonnet is one too.
                minLength: 1
                type: string
              jsonnetLib:
                description: A Jsonnet program in an archive, with the files that
                  it imports.
                properties:
                  fileName:
                    description: The program's path within the archive.
                    maxLength: 1024
                    minLength: 1
                    type: string
                  gzipJsonnetProject:
                    description: The files, as a tar.gz archive in base64.
                    minLength: 1
                    type: string
                  jPath:
                    description: Directories of the archive to search for imports,
                      as with jsonnet -J. Later ones are searched first.
                    items:
                      maxLength: 1024
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - fileName
                - gzipJsonnetProject
                type: object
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
              oci:
                description: A file in an OCI artifact or image.
                properties:
                  insecurePlainHTTP:
                    description: Uses HTTP in place of HTTPS.
                    type: boolean
                  path:
                    description: The file's path within the artifact.
                    maxLength: 512
                    minLength: 1
                    type: string
                  pullSecretRef:
                    description: A Secret of type kubernetes.io/dockerconfigjson.
                    properties:
                      name:
                        description: A name with a hash suffix is exact. A name without
                          one also follows its hashed generations.
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  reference:
                    description: The artifact, as registry/repository:tag or registry/repository@sha256:digest.
                    maxLength: 512
                    minLength: 3
                    type: string
                required:
                - path
                - reference
                type: object
              plugins:
                description: Plugins that the panel needs. They are installed on the
                  instances that the operator runs.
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
              secretRef:
                description: Follows a Secret in this namespace by name.
                properties:
                  key:
                    description: The key to read. Optional when the object has one
                      key.
                    maxLength: 253
                    type: string
                  name:
                    description: A name with a hash suffix is exact. A name without
                      one also follows its hashed generations.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              secretSelector:
                description: Follows the current generation among the Secrets in this
                  namespace that match by label.
                properties:
                  family:
                    description: 'Limits the matches to one family: a name without
                      its hash.'
                    maxLength: 253
                    type: string
                  key:
                    description: The key to read. Optional when the Secret has one
                      key.
                    maxLength: 253
                    type: string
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
                  names:
                    description: Limits the matches to the Secrets with these names.
                    items:
                      maxLength: 253
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: 'set matchLabels or matchExpressions: an empty selector
                    would match everything'
                  rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions)
                    && size(self.matchExpressions) > 0)
              sha256:
                description: The SHA-256 that the downloaded file must have, as sha256sum
                  prints it. Any other content is refused.
                pattern: ^(sha256:)?[0-9a-fA-F]{64}$
                type: string
              suspend:
                description: Stops all writes for this resource. Deleting the resource
                  still follows deletionPolicy.
                type: boolean
              uid:
                description: |-
                  The uid in Grafana, by which dashboards refer to it. Omitted, it is the uid in the content, if
                  any, or else derived from this resource's namespace and name.
                maxLength: 40
                pattern: ^[a-zA-Z0-9_-]+$
                type: string
              url:
                description: An address to download the content from. Private addresses
                  need the operator's --allow-download-from.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: must start with http:// or https://; put credentials in
                    urlAuthorization
                  rule: self.matches('^https?://[^/@?#[:space:]]+([/?#].*)?$')
              urlAuthorization:
                description: Credentials for url.
                properties:
                  basicAuth:
                    description: HTTP basic authentication.
                    properties:
                      password:
                        description: The password.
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
                      username:
                        description: The user name.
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
                    - password
                    - username
                    type: object
                  bearerToken:
                    description: 'A token to send in the header Authorization: Bearer.'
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
                type: object
                x-kubernetes-validations:
                - message: set either basicAuth or bearerToken
                  rule: has(self.basicAuth) != has(self.bearerToken)
            type: object
            x-kubernetes-validations:
            - message: grafana.com has dashboards, not library panels
              rule: '!has(self.grafanaCom)'
            - message: set at most one of folder, folderUID and folderRef
              rule: '[has(self.folder), has(self.folderUID), has(self.folderRef)].filter(given,
                given).size() <= 1'
            - message: set exactly one of configMapSelector, configMapRef, secretSelector,
                secretRef, json, gzipJson, url, grafanaCom, oci, jsonnet and jsonnetLib
              rule: '[has(self.configMapSelector), has(self.configMapRef), has(self.secretSelector),
                has(self.secretRef), has(self.json), has(self.gzipJson), has(self.url),
                has(self.grafanaCom), has(self.oci), has(self.jsonnet), has(self.jsonnetLib)].exists_one(given,
                given)'
            - message: urlAuthorization needs url
              rule: '!has(self.urlAuthorization) || has(self.url)'
            - message: contentCacheDuration needs url, grafanaCom or oci
              rule: '!has(self.contentCacheDuration) || has(self.url) || has(self.grafanaCom)
                || has(self.oci) || has(self.configMapSelector) && has(self.configMapSelector.holdsURL)'
            - message: sha256 needs url, grafanaCom or oci
              rule: '!has(self.sha256) || has(self.url) || has(self.grafanaCom) ||
                has(self.oci)'
            - message: envs, envFrom and jsonnetLibraries need jsonnet, jsonnetLib
                or a key that ends in .jsonnet
              rule: '!has(self.envs) && !has(self.envFrom) && !has(self.jsonnetLibraries)
                || !has(self.json) && !has(self.gzipJson) && !has(self.url) && !has(self.grafanaCom)
                && !has(self.oci)'
          status:
            default:
              observedGeneration: -1
            description: Which source is in use, and the state on each Grafana.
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
              digest:
                description: A digest of the content that Grafana last accepted, without
                  a datasource's secrets.
                type: string
              download:
                description: The download in use, recorded so that the operator keeps
                  using it after a restart.
                properties:
                  addressHash:
                    description: A hash of the file's address in url, grafanaCom or
                      oci.
                    type: string
                  inputsHash:
                    description: A hash of the layers and spec fields with which status.digest
                      was rendered.
                    type: string
                  overdue:
                    description: A check for changes is due, and the server has not
                      yet given a usable answer.
                    type: boolean
                  revision:
                    description: The digest of the file.
                    type: string
                  since:
                    description: |-
                      When this file was first downloaded. The server is asked for changes at every multiple of
                      contentCacheDuration after it.
                    format: date-time
                    type: string
                  version:
                    description: The grafana.com revision or OCI manifest digest under
                      which the same file can be downloaded again.
                    type: string
                required:
                - addressHash
                - revision
                - since
                type: object
              instances:
                description: The state on each Grafana.
                items:
                  description: InstanceStatus is the state of one object on one Grafana.
                  properties:
                    adopted:
                      description: The object was taken over, not created. An adopted
                        folder is never removed.
                      type: boolean
                    bindings:
                      description: |-
                        What the content's inputs resolved to on this instance or, for a datasource, whether it is the
                        default. The wording is not for scripts.
                      type: string
                    contestedAt:
                      description: When another cluster with the same owner ID was
                        last found to have written the object.
                      type: string
                    created:
                      description: When Grafana says that the object was created,
                        where its id alone does not identify it.
                      type: string
                    declaredUID:
                      description: The uid that the resource declares, if an existing
                        object with another uid is used instead.
                      type: string
                    digest:
                      description: The digest of the content that was written.
                      type: string
                    fingerprint:
                      description: A hash of what Grafana held after the last write,
                        for objects whose version doesn't show every edit.
                      type: string
                    folderUID:
                      description: The uid of the folder that the object belongs in.
                        Empty is the top level.
                      type: string
                    id:
                      description: Grafana's numeric id for the object. It changes
                        when the object is created again.
                      format: int64
                      type: integer
                    inputs:
                      description: The uid of the datasource that each input stays
                        bound to. The format is not for scripts.
                      type: string
                    message:
                      description: The details of that outcome.
                      type: string
                    name:
                      description: The Grafana resource, as namespace/name.
                      type: string
                    ownerID:
                      description: The owner ID under which this resource holds the
                        object. Empty if it does not hold it.
                      type: string
                    parts:
                      description: |-
                        A short hash of the uid of each rule or integration that was written. It shows which of them are this
                        resource's after an edit in Grafana has dropped their ownership marks.
                      type: string
                    pathHash:
                      description: A hash of the folder path that resolved to folderUID.
                      type: string
                    pendingFolderUID:
                      description: |-
                        The deepest existing folder of the path, while the object can't be saved. It is kept for the next
                        attempt.
                      type: string
                    provisioned:
                      description: The object is provisioned from a file or managed
                        by another tool, and is taken over once it is not.
                      type: boolean
                    publicURL:
                      description: The address at which the object is shared publicly.
                      type: string
                    reason:
                      description: The outcome of the last attempt, as a condition
                        reason.
                      type: string
                    replacedBy:
                      description: The resource, as namespace/name, that holds the
                        uid because Argo CD or Flux wants it instead of this one.
                      type: string
                    seal:
                      description: A digest of the secrets that were written. It is
                        keyed, so it can't be used to guess them.
                      type: string
                    titleHeldBy:
                      description: The uid of another resource's object that has the
                        title, or the rule, that this object needs.
                      type: string
                    uid:
                      description: The object's uid in Grafana. For an object that
                        has none, it is its name or the resource's namespace/name.
                      type: string
                    url:
                      description: The object's address.
                      type: string
                    version:
                      description: The object's version in Grafana when it was last
                        written or found equal.
                      format: int64
                      type: integer
                    writer:
                      description: |-
                        A hash of the metadata.uid of the resource that last wrote the object, which may be in another
                        cluster.
                      type: string
                  required:
                  - name
                  - uid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              lastHandledSyncNow:
                description: The last value of the annotation hashboard.dev/sync-now
                  that was acted on. Ready has the outcome.
                type: string
              layers:
                description: The layers of values that went into that content, in
                  order.
                items:
                  description: SourceStatus says where content came from.
                  properties:
                    field:
                      description: For a layer, the field of the spec that refers
                        to it.
                      type: string
                    key:
                      description: The key within the object.
                      type: string
                    kind:
                      description: ConfigMap, Secret, URL, GrafanaCom, OCI, or Inline
                        for a field of the spec.
                      type: string
                    name:
                      description: The name of the object or field, or the address
                        without its query.
                      type: string
                    namespace:
                      description: The object's namespace, if it is not this resource's.
                      type: string
                    revision:
                      description: The digest of a download.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: The metadata.generation that this status describes.
                format: int64
                type: integer
              secrets:
                description: Present while the resource uses a Secret, may reach other
                  namespaces and has no instanceNamespaces.
                properties:
                  unlistedInstances:
                    description: |-
                      The Grafanas that still receive the resource, although their namespace is not listed, because they
                      had it before the rule applied.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              source:
                description: Where the content that Grafana last accepted came from.
                properties:
                  field:
                    description: For a layer, the field of the spec that refers to
                      it.
                    type: string
                  key:
                    description: The key within the object.
                    type: string
                  kind:
                    description: ConfigMap, Secret, URL, GrafanaCom, OCI, or Inline
                      for a field of the spec.
                    type: string
                  name:
                    description: The name of the object or field, or the address without
                      its query.
                    type: string
                  namespace:
                    description: The object's namespace, if it is not this resource's.
                    type: string
                  revision:
                    description: The digest of a download.
                    type: string
                required:
                - kind
                - name
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

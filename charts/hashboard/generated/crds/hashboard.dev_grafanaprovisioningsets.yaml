---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: grafanaprovisioningsets.hashboard.dev
spec:
  group: hashboard.dev
  names:
    categories:
    - hashboard
    kind: GrafanaProvisioningSet
    listKind: GrafanaProvisioningSetList
    plural: grafanaprovisioningsets
    shortNames:
    - hbps
    singular: grafanaprovisioningset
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
        description: |-
          GrafanaProvisioningSet makes a resource of every datasource, rule group, contact point, mute timing, template
          and policy in the provisioning files that it selects, or of every group in the PrometheusRules that it selects.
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
            description: Which files become resources, and with what settings.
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
                  generation of each is read as a provisioning file.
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
              datasourceRef:
                description: The name of a GrafanaDatasource in this namespace, in
                  place of datasourceUID.
                maxLength: 253
                type: string
              datasourceUID:
                description: The uid of the datasource for Prometheus rules, and for
                  any other query that names none.
                maxLength: 40
                type: string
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
              env:
                description: Single values for $NAME in the files. They go over those
                  of envFrom.
                items:
                  description: EnvVar is the value of one variable.
                  properties:
                    name:
                      description: The variable's name, without the dollar sign.
                      maxLength: 253
                      pattern: ^[-._a-zA-Z0-9]+$
                      type: string
                    value:
                      description: The value itself.
                      type: string
                    valueFrom:
                      description: Where the value comes from.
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
                          required:
                          - key
                          - name
                          type: object
                        secretKeyRef:
                          description: A key of a Secret. Its value goes only into
                            the settings of datasources and contact points, in files
                            of this namespace.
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
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of secretKeyRef and configMapKeyRef
                        rule: has(self.secretKeyRef) != has(self.configMapKeyRef)
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set at most one of value and valueFrom
                    rule: '!has(self.value) || !has(self.valueFrom)'
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              envFrom:
                description: ConfigMaps and Secrets whose keys are values for $NAME
                  in the files. A later one goes over an earlier one.
                items:
                  description: EnvSource is a ConfigMap or Secret in this namespace.
                  properties:
                    configMapRef:
                      description: A ConfigMap.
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
                    secretRef:
                      description: A Secret. Its values go only into the settings
                        of datasources and contact points, in files of this namespace.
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
                  - message: set exactly one of configMapRef and secretRef
                    rule: has(self.configMapRef) != has(self.secretRef)
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              exclude:
                description: What to leave out, for objects that you can't edit. What
                  is in Grafana is removed, as if it had left its file.
                items:
                  description: ItemMatch picks some of the items in a set's files.
                  properties:
                    item:
                      description: The exact name of a datasource, rule group, contact
                        point, mute timing or template.
                      maxLength: 190
                      minLength: 1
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
                  type: object
                  x-kubernetes-validations:
                  - message: 'set name, key, namespace or item: an entry with none
                      would match everything'
                    rule: has(self.name) || has(self.key) || has(self.__namespace__)
                      || has(self.item)
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              folder:
                description: |-
                  A path of folders to put above the folder of each rule group. A group that names no folder, such as a
                  PrometheusRule's, has the folder NAMESPACE/NAME of its object.
                maxLength: 1024
                type: string
              gracePeriod:
                description: |-
                  How long a selected object may be missing before what it declared is removed. It covers the gap
                  between pruning and applying. The default is 10m.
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
              namespaceSelector:
                description: |-
                  Selects the namespaces to look for ConfigMaps and PrometheusRules in; {} selects all. Omitted, only the
                  set's own is used. To use this field, list the set's namespace in the operator's --cross-namespace-readers.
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
              orgId:
                description: |-
                  The orgId whose items are taken from the files. The default is 1, as it is for an item. They go to the
                  organisation of each Grafana's credentials, whatever its id.
                format: int64
                minimum: 1
                type: integer
              prometheusRuleSelector:
                description: Selects PrometheusRules by label; {} selects all. Each
                  of their groups becomes a rule group.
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
            type: object
            x-kubernetes-validations:
            - message: set configMapSelector, secretSelector or both, or else prometheusRuleSelector
              rule: (has(self.configMapSelector) || has(self.secretSelector)) != has(self.prometheusRuleSelector)
            - message: set at most one of datasourceUID and datasourceRef
              rule: '!has(self.datasourceUID) || !has(self.datasourceRef)'
            - message: prometheusRuleSelector needs datasourceUID or datasourceRef
              rule: '!has(self.prometheusRuleSelector) || has(self.datasourceUID)
                || has(self.datasourceRef)'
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

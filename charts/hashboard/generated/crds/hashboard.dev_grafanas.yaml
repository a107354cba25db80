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
            description: How to reach the instance and who may write to it.
            properties:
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
                  orgID:
                    description: The organisation to write to. Omitted, it is the
                      token's own, or 1 with a password.
                    format: int64
                    minimum: 1
                    type: integer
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
                type: object
              external:
                description: A Grafana that runs elsewhere.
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
                    : has(self.adminUser) && has(self.adminPassword)'
              ownerID:
                description: |-
                  Marks what is written through this resource. It defaults to namespace/name. Give each cluster
                  that shares one Grafana its own, and keep it when you rebuild a cluster or rename this resource.
                maxLength: 320
                type: string
            required:
            - external
            type: object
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
                            description: Tells apart declarations within one second,
                              when a removed label was put back.
                            type: string
                          declaredAt:
                            description: When it was created or last applied with
                              a change.
                            format: date-time
                            type: string
                          name:
                            description: The object's name.
                            type: string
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
                      description: When that layer vanished. The last render is held
                        for the grace period from then.
                      format: date-time
                      type: string
                    presentAs:
                      description: For an optional layer, the reference under which
                        it was last there.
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
                description: Ready, with Reconciling or Stalled beside it when it
                  is not true.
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
              observedGeneration:
                description: The metadata.generation that this status describes.
                format: int64
                type: integer
              version:
                description: The version that Grafana last reported.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}

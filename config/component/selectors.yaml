# An overlay's labels narrow each selector to that overlay's ConfigMaps, Secrets or PrometheusRules.
# kustomize never creates a path element marked [], so matchLabels is added only to an existing selector.
commonLabels:
  - {group: hashboard.dev, path: "spec/configMapSelector[]/matchLabels", create: true}
  - {group: hashboard.dev, path: "spec/valuesFrom[]/configMapSelector[]/matchLabels", create: true}
  - {group: hashboard.dev, path: "spec/configFrom[]/configMapSelector[]/matchLabels", create: true}
  - {group: hashboard.dev, path: "spec/secretSelector[]/matchLabels", create: true}
  - {group: hashboard.dev, path: "spec/prometheusRuleSelector[]/matchLabels", create: true}

# A family is a name without its hash, so it takes the prefix and suffix but is not a nameReference.
namePrefix: &families
  - {group: hashboard.dev, path: spec/configMapSelector/family}
  - {group: hashboard.dev, path: spec/valuesFrom/configMapSelector/family}
  - {group: hashboard.dev, path: spec/configFrom/configMapSelector/family}
  - {group: hashboard.dev, path: spec/secretSelector/family}
  - {kind: ConfigMap, path: metadata/annotations/hashboard.dev\/family}
nameSuffix: *families

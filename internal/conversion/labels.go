package conversion

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

const managedByLabel = "app.kubernetes.io/managed-by"

// IsTrackingLabel reports whether a label does nothing but record which applier has applied an object. On another
// object it would be wrong, and could have that object pruned.
func IsTrackingLabel(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return key == "argocd.argoproj.io/instance" ||
		slices.Contains([]string{"kustomize.toolkit.fluxcd.io", "helm.toolkit.fluxcd.io", "applyset.kubernetes.io"}, prefix)
}

// keepServiceLabels puts the labels that v5 copied from a Grafana to its Service in the spec, since ServiceMonitors select
// by them. A label that is not in the manifest, because an overlay or v5 added it, is kept only if a ServiceMonitor uses it.
func (c *converter) keepServiceLabels() {
	declared := labelsOf(c.from.value)
	delete(declared, managedByLabel)
	onService := labels.Merge(labels.Merge(labelsOf(c.live), declared), labels.Set{managedByLabel: "grafana-operator"})
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(onService)) {
		switch {
		case declared.Has(key) && !IsTrackingLabel(key), c.serviceMonitorUses(key, onService[key]):
			if child(c.spec, "service.metadata.labels") == nil {
				set(c.spec, "service.metadata.labels", tree{})
			}
			child(c.spec, "service.metadata.labels")[key] = onService[key]
		case key != managedByLabel && !IsTrackingLabel(key):
			lost = append(lost, key)
		}
	}
	if len(lost) > 0 {
		c.note("its Service loses the labels that only the live Grafana has (%s); put those that a ServiceMonitor selects in spec.service.metadata.labels", strings.Join(lost, ", "))
	}
}

// serviceMonitorUses reports whether the selector of a ServiceMonitor in the input may depend on a label.
func (c *converter) serviceMonitorUses(key, value string) bool {
	return len(c.all.find("monitoring.coreos.com/v1", "ServiceMonitor", func(o *Object) bool {
		return child(o.value, "spec.selector.matchLabels")[key] == value ||
			slices.ContainsFunc(children(o.value, "spec.selector.matchExpressions"), func(expression tree) bool { return expression["key"] == key })
	})) > 0
}

package preview

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/selection"
)

// These functions judge by the spec alone where a resource goes, for when its Grafanas are not among the manifests.

// selection describes which Grafanas a resource selects. It is "" for a bare file.
func (d *declared) selection() string {
	if d.Manifest == nil {
		return ""
	}
	which, where := "every Grafana", "any namespace"
	if selector := d.Object.GetSyncSpec().InstanceSelector; selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
		which = metav1.FormatLabelSelector(selector)
	}
	if name := selection.InstanceName(d.Object); name != "" {
		which = "the Grafana " + name
	}
	if namespaces := d.instanceNamespaces(); len(namespaces) > 0 {
		where = strings.Join(namespaces, ", ")
	}
	return which + " in " + where
}

// instanceNamespaces returns the namespaces in which a resource looks for Grafanas, or nothing for all of them.
func (d *declared) instanceNamespaces() []string {
	if spec := d.Object.GetSyncSpec(); spec.AllowCrossNamespaceImport && spec.InstanceSelector != nil {
		return slices.Sorted(slices.Values(spec.InstanceNamespaces))
	}
	return []string{d.Object.GetNamespace()}
}

// selectApart reports that no Grafana can be selected by both resources.
func selectApart(a, b *declared) bool {
	if a.Manifest == nil || b.Manifest == nil {
		return false
	}
	if selection.InstanceName(a.Object) != selection.InstanceName(b.Object) {
		return true
	}
	mine, theirs := a.instanceNamespaces(), b.instanceNamespaces()
	if len(mine) > 0 && len(theirs) > 0 && !slices.ContainsFunc(mine, func(namespace string) bool { return slices.Contains(theirs, namespace) }) {
		return true
	}
	first, second := a.Object.GetSyncSpec().InstanceSelector, b.Object.GetSyncSpec().InstanceSelector
	if first == nil || second == nil {
		return false
	}
	for key, value := range first.MatchLabels {
		if other, has := second.MatchLabels[key]; has && other != value {
			return true
		}
	}
	return false
}

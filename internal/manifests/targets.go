package manifests

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/selection"
)

// maySelect gives a namespace that isn't among the manifests the benefit of the doubt: only its name is known.
func (c *Cluster) maySelect(spec *metav1.LabelSelector, namespace string) bool {
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if spec == nil || err != nil {
		return false
	}
	if known, ok := c.namespaces[namespace]; ok {
		return selector.Matches(known)
	}
	requirements, _ := selector.Requirements()
	return !slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		return r.Key() == corev1.LabelMetadataName && namespace != "" && !r.Matches(labels.Set{corev1.LabelMetadataName: namespace})
	})
}

func (c *Cluster) targetsOf(m *Manifest, resource api.Resource) []string {
	grafanas := make([]api.Grafana, len(c.Grafanas))
	for i, g := range c.Grafanas {
		grafanas[i] = *g.Grafana
		if grafanas[i].Spec.AllowedNamespaces = nil; c.maySelect(g.Spec.AllowedNamespaces, resource.GetNamespace()) {
			grafanas[i].Spec.AllowedNamespaces = &metav1.LabelSelector{}
		}
	}
	targets := selection.Select(resource, nil, grafanas)
	switch {
	case fault.Reason(targets.Err) == api.ReasonInvalidSpec:
		c.About(m, Error, "%v", targets.Err)
	case targets.Err != nil && len(grafanas) > 0:
		c.About(m, Warning, "it selects none of the Grafanas among these manifests: %v", targets.Err)
	}
	return targets.Names
}

// destinations are the targets or, where they aren't among the manifests, what they would be chosen by.
func (r *Resource) destinations() []string {
	if len(r.Targets) > 0 {
		return r.Targets
	}
	spec, scope := r.Object.GetSyncSpec(), r.Object.GetNamespace()
	if spec.AllowCrossNamespaceImport && spec.InstanceSelector != nil {
		scope = fmt.Sprint(spec.InstanceNamespaces)
	}
	return []string{scope + "?" + metav1.FormatLabelSelector(spec.InstanceSelector)}
}

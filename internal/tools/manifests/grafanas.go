package manifests

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/selection"
)

// maySelect reports whether a selector can match a namespace. Of a namespace that is not among the
// manifests only the name is known, so requirements on other labels count as met.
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

func (c *Cluster) selectGrafanas(m *Manifest, resource api.Resource) []string {
	grafanas := make([]api.Grafana, len(c.Grafanas))
	for i, g := range c.Grafanas {
		grafanas[i] = *g.Grafana
		if grafanas[i].Spec.AllowedNamespaces = nil; c.maySelect(g.Spec.AllowedNamespaces, resource.GetNamespace()) {
			grafanas[i].Spec.AllowedNamespaces = &metav1.LabelSelector{}
		}
	}
	selected := selection.Select(resource, nil, grafanas)
	switch {
	case fault.Reason(selected.Err) == api.ReasonInvalidSpec:
		c.About(m, Error, "%v", selected.Err)
	case selected.Err != nil && len(grafanas) > 0:
		c.About(m, Warning, "it selects none of the Grafanas among these manifests: %v", selected.Err)
	}
	return selected.Names
}

// sharesGrafanaWith reports whether two resources go to the same Grafana. If their Grafanas are not among the
// manifests, that is certain only when one resource selects every Grafana that the other does.
func (r *Resource) sharesGrafanaWith(other *Resource) bool {
	if len(r.Grafanas) > 0 || len(other.Grafanas) > 0 {
		return sets.New(r.Grafanas...).HasAny(other.Grafanas...)
	}
	mine, theirs := r.requiredOfGrafana(), other.requiredOfGrafana()
	return mine.IsSuperset(theirs) || theirs.IsSuperset(mine)
}

// requiredOfGrafana returns the conditions that a Grafana has to meet for the resource to select it.
func (r *Resource) requiredOfGrafana() sets.Set[string] {
	spec, scope := r.Object.GetSyncSpec(), r.Object.GetNamespace()
	if spec.AllowCrossNamespaceImport && spec.InstanceSelector != nil {
		scope = fmt.Sprint(spec.InstanceNamespaces)
	}
	required := sets.New("in " + scope)
	if selector, err := metav1.LabelSelectorAsSelector(spec.InstanceSelector); err == nil {
		requirements, _ := selector.Requirements()
		for _, requirement := range requirements {
			required.Insert(requirement.String())
		}
	}
	return required
}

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

// meets reports whether both go to one Grafana. Where theirs aren't among the
// manifests, that is known only if one selects all that the other does.
func (r *Resource) meets(other *Resource) bool {
	if len(r.Targets) > 0 || len(other.Targets) > 0 {
		return sets.New(r.Targets...).HasAny(other.Targets...)
	}
	mine, theirs := r.demands(), other.demands()
	return mine.IsSuperset(theirs) || theirs.IsSuperset(mine)
}

// demands are what a Grafana has to satisfy to be selected.
func (r *Resource) demands() sets.Set[string] {
	spec, scope := r.Object.GetSyncSpec(), r.Object.GetNamespace()
	if spec.AllowCrossNamespaceImport && spec.InstanceSelector != nil {
		scope = fmt.Sprint(spec.InstanceNamespaces)
	}
	demands := sets.New("in " + scope)
	if selector, err := metav1.LabelSelectorAsSelector(spec.InstanceSelector); err == nil {
		requirements, _ := selector.Requirements()
		for _, requirement := range requirements {
			demands.Insert(requirement.String())
		}
	}
	return demands
}

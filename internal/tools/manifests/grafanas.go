package manifests

import (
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
		c.About(m, InvalidSpec, "%v", selected.Err)
	case selected.Err != nil && len(grafanas) > 0:
		c.About(m, NoGrafana, "it selects none of the Grafanas among these manifests: %v", selected.Err)
	}
	return selected.Names
}

// sharesGrafanaWith reports whether two resources go to the same Grafana. If their Grafanas are not among the
// manifests, that is certain only when both look in the same namespaces, and one selects every Grafana there that the other does.
func (r *Resource) sharesGrafanaWith(other *Resource) bool {
	if len(r.Grafanas) > 0 || len(other.Grafanas) > 0 {
		return sets.New(r.Grafanas...).HasAny(other.Grafanas...)
	}
	return r.MayShareGrafanaWith(other) && r.crossesNamespaces() == other.crossesNamespaces() && slices.Equal(r.grafanaNamespaces(), other.grafanaNamespaces())
}

// MayShareGrafanaWith is also true of resources that look in different namespaces, if those have one in common.
// Whether they meet then depends on where the Grafana is, and on the namespaces that it admits.
func (r *Resource) MayShareGrafanaWith(other *Resource) bool {
	if len(r.Grafanas) > 0 || len(other.Grafanas) > 0 {
		return sets.New(r.Grafanas...).HasAny(other.Grafanas...)
	}
	here, there := r.grafanaNamespaces(), other.grafanaNamespaces()
	mine, theirs := r.requiredOfGrafana(), other.requiredOfGrafana()
	return (len(here) == 0 || len(there) == 0 || sets.New(here...).HasAny(there...)) && (mine.IsSuperset(theirs) || theirs.IsSuperset(mine))
}

func (r *Resource) crossesNamespaces() bool {
	spec := r.Object.GetSyncSpec()
	return spec.AllowCrossNamespaceImport && spec.InstanceSelector != nil
}

// grafanaNamespaces returns the namespaces in which the resource looks for Grafanas. None stands for all.
func (r *Resource) grafanaNamespaces() []string {
	if r.crossesNamespaces() {
		return r.Object.GetSyncSpec().InstanceNamespaces
	}
	return []string{r.Object.GetNamespace()}
}

// requiredOfGrafana returns the conditions that a Grafana's name and labels have to meet for the resource to select it.
func (r *Resource) requiredOfGrafana() sets.Set[string] {
	required := sets.New[string]()
	if name := selection.InstanceName(r.Object); name != "" {
		required.Insert("metadata.name=" + name)
	}
	if selector, err := metav1.LabelSelectorAsSelector(r.Object.GetSyncSpec().InstanceSelector); err == nil {
		requirements, _ := selector.Requirements()
		for _, requirement := range requirements {
			required.Insert(requirement.String())
		}
	}
	return required
}

// checkAllowed reports each of a resource's Grafanas that forbids its object.
func (c *Cluster) checkAllowed(r *Resource) {
	for _, g := range c.Grafanas {
		if r.AllowedOn == nil || !slices.Contains(r.Grafanas, g.Key()) {
			continue
		}
		if err := r.AllowedOn(g.Grafana); err != nil {
			c.About(r.Manifest, InvalidSpec, "%v", err)
		}
	}
}

// checkParents warns of a route that no policy selects. With no policy among the manifests, the cluster is taken to have it.
func (c *Cluster) checkParents(r *Resource) {
	if r.Kind.Parents == nil || len(c.providers(r.PartOf)) == 0 {
		return
	}
	if _, err := r.Kind.Parents(r.Object, c.View()); fault.Reason(err) == api.ReasonPolicyNotFound {
		c.About(r.Manifest, NoPolicy, "among these manifests, %v", err)
	}
}

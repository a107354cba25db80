package members

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// selectorFields names the field that selects each kind of object, in a set and in a dashboard.
var selectorFields = map[string]string{source.ConfigMap: "configMapSelector", source.Secret: "secretSelector", source.PrometheusRule: "prometheusRuleSelector"}

// SourceRef returns a set's reference to one family. A family with no name stands for all of its kind in its
// namespace. The reference has no Selector if the set selects no such objects.
func SourceRef(set api.Set, family FamilyName) source.Ref {
	ref := source.Ref{Field: selectorFields[family.Kind], Kind: family.Kind, Namespace: family.Namespace, Family: family.Name}
	var configMaps *api.GenerationSelector
	var secrets *api.ObjectSelector
	var rules *metav1.LabelSelector
	switch set := set.(type) {
	case *api.GrafanaDashboardSet:
		if selector := &set.Spec.ConfigMapSelector; len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
			configMaps = selector
		}
		secrets, ref.FolderAnnotation = set.Spec.SecretSelector, set.Spec.FolderAnnotation
	case *api.GrafanaProvisioningSet:
		configMaps, secrets, rules = set.Spec.ConfigMapSelector, set.Spec.SecretSelector, set.Spec.PrometheusRuleSelector
	}
	switch {
	case family.Kind == source.ConfigMap && configMaps != nil:
		ref.Selector, ref.Superseded = &configMaps.LabelSelector, configMaps.Superseded
	case family.Kind == source.Secret && secrets != nil && family.Namespace == set.GetNamespace():
		ref.Selector = &secrets.LabelSelector
	case family.Kind == source.PrometheusRule:
		ref.Selector = rules
	}
	return ref
}

// SourceRefs returns a reference to all that a set selects, for each kind and namespace. namespaces are
// those that the set selects. Secrets are read from the set's own, whether or not that is among them.
func SourceRefs(set api.Set, namespaces []string) (refs []source.Ref) {
	add := func(kind, namespace string) {
		if ref := SourceRef(set, FamilyName{Kind: kind, Namespace: namespace}); ref.Selector != nil {
			refs = append(refs, ref)
		}
	}
	for _, namespace := range namespaces {
		add(source.ConfigMap, namespace)
		add(source.PrometheusRule, namespace)
	}
	add(source.Secret, set.GetNamespace())
	return refs
}

// Wants describes what a set selects, as in "ConfigMap matching app=shop".
func Wants(set api.Set) string {
	var described []string
	for _, ref := range SourceRefs(set, []string{set.GetNamespace()}) {
		described = append(described, ref.String())
	}
	return strings.Join(described, " or ")
}

// Selects reports whether an object has the labels that a set selects, and is in a namespace that the set may select.
func Selects(set api.Set, object source.Object) bool {
	ref := SourceRef(set, FamilyName{Kind: object.Kind, Namespace: object.Namespace})
	return ref.Selector != nil && (object.Namespace == set.GetNamespace() || set.GetNamespaceSelector() != nil) && ref.Matches(object)
}

// Candidates returns the objects that a set selects, by undivided family.
func Candidates(catalog *source.Catalog, set api.Set, namespaces []string) (map[FamilyName][]source.Object, error) {
	byFamily := map[FamilyName][]source.Object{}
	for _, ref := range SourceRefs(set, namespaces) {
		candidates, err := catalog.Candidates(ref)
		if err != nil {
			return nil, err
		}
		for _, object := range candidates {
			byFamily[FamilyOf(object)] = append(byFamily[FamilyOf(object)], object)
		}
	}
	return byFamily, nil
}

// CandidatesOf returns the objects of one undivided family that a set selects.
func CandidatesOf(catalog *source.Catalog, set api.Set, family FamilyName) ([]source.Object, error) {
	if ref := SourceRef(set, family); ref.Selector != nil {
		return catalog.Candidates(ref)
	}
	return nil, nil
}

// ByUndividedFamily groups members, and keeps their order. families.go explains what an undivided family is.
func ByUndividedFamily(existing []api.Resource) map[FamilyName][]api.Resource {
	byFamily := map[FamilyName][]api.Resource{}
	for _, member := range existing {
		for _, family := range FamiliesOf(member) {
			byFamily[family] = append(byFamily[family], member)
		}
	}
	return byFamily
}

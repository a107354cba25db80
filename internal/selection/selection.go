// Package selection decides which Grafanas a resource goes to.
package selection

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Targets is where a resource may and wants to go. Names are namespace/name.
type Targets struct {
	Names []string
	// Err says why there are none.
	Err error
	// RefusedBy lists matches in other namespaces that don't admit the resource's.
	RefusedBy []string
	// NotListed lists matches that would get it, if it carried no secrets. excepted ones get it all the same.
	NotListed, excepted []string
	// Existing has every Grafana, matching or not.
	Existing []string
}

// Select lets a resource cross namespaces only where both sides say so.
func Select(resource api.Resource, namespaceLabels labels.Set, grafanas []api.Grafana) Targets {
	var t Targets
	spec, namespace := resource.GetSyncSpec(), resource.GetNamespace()
	confined, exceptions := NeedsListing(resource), cmp.Or(SecretStatus(resource), &api.SecretStatus{}).UnlistedInstances
	selector, selectorErr := metav1.LabelSelectorAsSelector(spec.InstanceSelector)
	var notAsked, neither, excluded []string
	for i := range grafanas {
		g := &grafanas[i]
		if g.DeletionTimestamp != nil {
			continue
		}
		name, local := g.Namespace+"/"+g.Name, g.Namespace == namespace
		t.Existing = append(t.Existing, name)

		if selectorErr != nil || !selector.Matches(labels.Set(g.Labels)) && (spec.InstanceSelector != nil || !local) {
			continue
		}
		admitted := Admits(g, namespaceLabels)
		switch {
		case len(spec.InstanceNamespaces) > 0 && !slices.Contains(spec.InstanceNamespaces, g.Namespace):
			excluded = append(excluded, name)
		case confined && admitted && slices.Contains(exceptions, name):
			t.Names, t.excepted = append(t.Names, name), append(t.excepted, name)
		case confined && admitted && !local:
			t.NotListed = append(t.NotListed, name)
		case local, admitted && spec.AllowCrossNamespaceImport:
			t.Names = append(t.Names, name)
		case admitted:
			notAsked = append(notAsked, name)
		case spec.AllowCrossNamespaceImport:
			t.RefusedBy = append(t.RefusedBy, name)
		default:
			neither = append(neither, name)
		}
	}
	for _, names := range [][]string{t.Names, t.RefusedBy, notAsked, t.NotListed, t.excepted, neither, excluded} {
		slices.Sort(names)
	}

	switch {
	case len(t.Names) > 0:
	case selectorErr != nil:
		t.Err = fault.New(api.ReasonInvalidSpec, "spec.instanceSelector: %w", selectorErr)
	case len(t.NotListed) > 0:
		t.Err = notListed(t.NotListed)
	case len(t.RefusedBy) > 0:
		t.Err = Refusal(t.RefusedBy, namespace)
	case len(notAsked) > 0:
		t.Err = fault.New(api.ReasonNamespaceNotAllowed,
			"Grafana %s is in another namespace; set spec.allowCrossNamespaceImport: true on this resource", fault.List(notAsked))
	case len(excluded) > 0:
		t.Err = fault.New(api.ReasonNoMatchingInstance, "spec.instanceNamespaces leaves out every Grafana that matches")
	case len(neither) > 0:
		// The Grafana meant may simply not be applied yet, and other tenants' names are not ours to give.
		t.Err = fault.New(api.ReasonNoMatchingInstance,
			"no Grafana in this namespace matches %s; to use one in another, set spec.allowCrossNamespaceImport: true here and spec.allowedNamespaces there", selector)
	case spec.InstanceSelector == nil:
		t.Err = fault.New(api.ReasonNoMatchingInstance, "no Grafana in namespace %s", namespace)
	default:
		t.Err = fault.New(api.ReasonNoMatchingInstance, "no Grafana matches %s", metav1.FormatLabelSelector(spec.InstanceSelector))
	}
	return t
}

// Admits reports whether a Grafana lets the resources of another namespace write to it.
func Admits(g *api.Grafana, namespaceLabels labels.Set) bool {
	allowed, err := metav1.LabelSelectorAsSelector(g.Spec.AllowedNamespaces)
	return err == nil && allowed.Matches(namespaceLabels)
}

// Refusal says that these Grafanas don't admit a namespace.
func Refusal(grafanas []string, namespace string) error {
	return fault.New(api.ReasonNamespaceNotAllowed,
		"spec.allowedNamespaces of Grafana %s does not admit namespace %s", fault.List(grafanas), namespace)
}

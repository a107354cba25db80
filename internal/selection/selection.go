// Package selection decides which Grafanas a resource goes to.
package selection

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
)

// Grafanas has the Grafanas that a resource selects and may write to, and those that it may not. All are given as namespace/name.
type Grafanas struct {
	Names []string
	// Err says why Names is empty.
	Err error
	// RefusedBy lists the matching Grafanas in other namespaces that do not admit the resource's namespace.
	RefusedBy []string
	// NotListed lists the Grafanas that would get the resource if it carried no secrets. Those in excepted get it anyway.
	NotListed, excepted []string
	// Barred is the kind's own reason for leaving out a Grafana that the resource selects and that admits it, if there is one.
	Barred error
	// Existing has every Grafana, matching or not.
	Existing []string
}

// Select returns a resource's Grafanas. One in another namespace is selected only if both the resource and the Grafana allow that.
func Select(resource api.Resource, namespaceLabels labels.Set, grafanas []api.Grafana) Grafanas {
	var selected Grafanas
	spec, namespace := resource.GetSyncSpec(), resource.GetNamespace()
	needsListing, exceptions := NeedsListing(resource), cmp.Or(SecretStatus(resource), &api.SecretStatus{}).UnlistedInstances
	selector, selectorErr := metav1.LabelSelectorAsSelector(spec.InstanceSelector)
	var importNotAllowed []string
	var neitherAllows, excluded bool
	for i := range grafanas {
		g := &grafanas[i]
		if g.DeletionTimestamp != nil {
			continue
		}
		name, local := g.Namespace+"/"+g.Name, g.Namespace == namespace
		selected.Existing = append(selected.Existing, name)

		if selectorErr != nil || cmp.Or(InstanceName(resource), g.Name) != g.Name || !selector.Matches(labels.Set(g.Labels)) && (spec.InstanceSelector != nil || !local) {
			continue
		}
		admitted := Admits(g, namespaceLabels)
		switch {
		case len(spec.InstanceNamespaces) > 0 && !slices.Contains(spec.InstanceNamespaces, g.Namespace):
			excluded = true
		case needsListing && admitted && slices.Contains(exceptions, name):
			selected.Names, selected.excepted = append(selected.Names, name), append(selected.excepted, name)
		case needsListing && admitted && !local:
			selected.NotListed = append(selected.NotListed, name)
		case local, admitted && spec.AllowCrossNamespaceImport:
			if err := checkGrafana(resource, g); err == nil {
				selected.Names = append(selected.Names, name)
			} else if selected.Barred == nil || err.Error() < selected.Barred.Error() { // the list's order must not change the status
				selected.Barred = err
			}
		case admitted:
			importNotAllowed = append(importNotAllowed, name)
		case spec.AllowCrossNamespaceImport:
			selected.RefusedBy = append(selected.RefusedBy, name)
		default:
			neitherAllows = true
		}
	}
	for _, names := range [][]string{selected.Names, selected.RefusedBy, importNotAllowed, selected.NotListed, selected.excepted} {
		slices.Sort(names)
	}

	switch {
	case len(selected.Names) > 0:
	case selectorErr != nil:
		selected.Err = fault.New(api.ReasonInvalidSpec, "spec.instanceSelector: %w", selectorErr)
	case len(selected.NotListed) > 0:
		selected.Err = notListed(selected.NotListed)
	case selected.Barred != nil:
		selected.Err = selected.Barred
	case len(selected.RefusedBy) > 0:
		selected.Err = Refusal(selected.RefusedBy, namespace)
	case len(importNotAllowed) > 0:
		selected.Err = fault.New(api.ReasonNamespaceNotAllowed,
			"Grafana %s is in another namespace; set spec.allowCrossNamespaceImport: true on this resource", fault.List(importNotAllowed))
	case excluded:
		selected.Err = fault.New(api.ReasonNoMatchingInstance, "spec.instanceNamespaces leaves out every Grafana that matches")
	case neitherAllows:
		// The message names no Grafana: the intended one may not be applied yet, and other tenants' names must not be revealed.
		selected.Err = fault.New(api.ReasonNoMatchingInstance,
			"no Grafana in this namespace matches %s; to use one in another, set spec.allowCrossNamespaceImport: true here and spec.allowedNamespaces there", selector)
	case InstanceName(resource) != "":
		selected.Err = fault.New(api.ReasonNoMatchingInstance,
			"spec.instanceName: no Grafana named %s is in this namespace, and this kind can't use one in another", InstanceName(resource))
	case spec.InstanceSelector == nil:
		selected.Err = fault.New(api.ReasonNoMatchingInstance,
			"no Grafana in namespace %s; to use one in another, set spec.instanceSelector and spec.allowCrossNamespaceImport", cmp.Or(namespace, "of this resource"))
	default:
		selected.Err = fault.New(api.ReasonNoMatchingInstance, "no Grafana matches %s", metav1.FormatLabelSelector(spec.InstanceSelector))
	}
	return selected
}

func checkGrafana(resource api.Resource, g *api.Grafana) error {
	if check := kinds.Of(resource).CheckGrafana; check != nil {
		return check(resource, g)
	}
	return nil
}

// InstanceName returns the name of the one Grafana that a resource goes to, or "" if it selects by labels.
func InstanceName(resource api.Resource) string {
	if namer, ok := resource.(api.InstanceNamer); ok {
		return namer.GetInstanceName()
	}
	return ""
}

// Within keeps only the Grafanas that a resource's parents go to. noParent says why it has no parent, if so.
func (g Grafanas) Within(ofParents []string, namespace string, noParent error) Grafanas {
	keep := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(ofParents, name) })
	}
	within := Grafanas{Names: keep(g.Names), RefusedBy: keep(g.RefusedBy), Existing: g.Existing, Err: noParent}
	switch {
	case noParent != nil, len(within.Names) > 0:
	case len(within.RefusedBy) > 0:
		within.Err = Refusal(within.RefusedBy, namespace)
	default:
		within.Err = fault.New(api.ReasonNoMatchingInstance, "the resource that selects this one goes to no Grafana that this one may go to; see its status, and spec.instanceNamespaces here")
	}
	return within
}

// Admits reports whether a Grafana lets the resources of another namespace write to it.
func Admits(g *api.Grafana, namespaceLabels labels.Set) bool {
	allowed, err := metav1.LabelSelectorAsSelector(g.Spec.AllowedNamespaces)
	return err == nil && allowed.Matches(namespaceLabels)
}

// Refusal returns the error for Grafanas that do not admit a namespace.
func Refusal(grafanas []string, namespace string) error {
	return fault.New(api.ReasonNamespaceNotAllowed,
		"spec.allowedNamespaces of Grafana %s does not admit namespace %s", fault.List(grafanas), namespace)
}

package controllers

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// targets is where a resource may and wants to go. Names are namespace/name.
type targets struct {
	names []string
	// err says why there are none.
	err error
	// refusedBy lists matches in other namespaces that don't admit the resource's.
	refusedBy []string
	// existing has every Grafana, matching or not.
	existing []string
}

func (o *operator) targetsOf(ctx context.Context, resource api.Resource) (targets, error) {
	var list api.GrafanaList
	if err := o.cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return targets{}, err
	}
	return selectTargets(resource, o.namespaceLabels(ctx, resource.GetNamespace()), list.Items), nil
}

// namespaceLabels knows only the name's label where the operator has Roles alone.
func (o *operator) namespaceLabels(ctx context.Context, name string) labels.Set {
	if namespace := o.namespace(ctx, name); namespace != nil {
		return namespace.Labels
	}
	return labels.Set{corev1.LabelMetadataName: name}
}

// namespace returns nil where namespaces aren't watched.
func (o *operator) namespace(ctx context.Context, name string) *metav1.PartialObjectMetadata {
	namespace := metadataOf("Namespace")
	if len(o.Namespaces) > 0 || o.cache.Get(ctx, types.NamespacedName{Name: name}, namespace) != nil {
		return nil
	}
	return namespace
}

// selectTargets lets a resource cross namespaces only where both sides say so.
func selectTargets(resource api.Resource, namespaceLabels labels.Set, grafanas []api.Grafana) targets {
	var t targets
	spec, namespace := resource.GetSyncSpec(), resource.GetNamespace()
	// Anyone can copy a Grafana's labels and admit all namespaces, so secrets go only where they are sent by name.
	carrier, mayCarry := resource.(api.SecretCarrier)
	confined := mayCarry && carrier.CarriesSecrets() && len(spec.InstanceNamespaces) == 0
	selector, selectorErr := metav1.LabelSelectorAsSelector(spec.InstanceSelector)
	var notAsked, notListed, neither, excluded []string
	for i := range grafanas {
		g := &grafanas[i]
		if terminating(g) {
			continue
		}
		name, local := g.Namespace+"/"+g.Name, g.Namespace == namespace
		t.existing = append(t.existing, name)

		if selectorErr != nil || !selector.Matches(labels.Set(g.Labels)) && (spec.InstanceSelector != nil || !local) {
			continue
		}
		allowed, err := metav1.LabelSelectorAsSelector(g.Spec.AllowedNamespaces)
		admitted := err == nil && allowed.Matches(namespaceLabels)
		switch {
		case len(spec.InstanceNamespaces) > 0 && !slices.Contains(spec.InstanceNamespaces, g.Namespace):
			excluded = append(excluded, name)
		case confined && !local && admitted && spec.AllowCrossNamespaceImport:
			notListed = append(notListed, name)
		case local, admitted && spec.AllowCrossNamespaceImport:
			t.names = append(t.names, name)
		case admitted:
			notAsked = append(notAsked, name)
		case spec.AllowCrossNamespaceImport:
			t.refusedBy = append(t.refusedBy, name)
		default:
			neither = append(neither, name)
		}
	}
	for _, names := range [][]string{t.names, t.refusedBy, notAsked, notListed, neither, excluded} {
		slices.Sort(names)
	}

	switch {
	case len(t.names) > 0:
	case selectorErr != nil:
		t.err = fault.New(api.ReasonInvalidSpec, "spec.instanceSelector: %w", selectorErr)
	case len(notListed) > 0:
		t.err = fault.New(api.ReasonNamespaceNotAllowed,
			"this resource carries secrets, so it reaches Grafana %s only if spec.instanceNamespaces lists that namespace", fault.List(notListed))
	case len(t.refusedBy) > 0:
		t.err = refusal(t.refusedBy, namespace)
	case len(notAsked) > 0:
		t.err = fault.New(api.ReasonNamespaceNotAllowed,
			"Grafana %s is in another namespace; set spec.allowCrossNamespaceImport: true on this resource", fault.List(notAsked))
	case len(excluded) > 0:
		t.err = fault.New(api.ReasonNoMatchingInstance, "spec.instanceNamespaces leaves out every Grafana that matches")
	case len(neither) > 0:
		// The Grafana meant may simply not be applied yet, and other tenants' names are not ours to give.
		t.err = fault.New(api.ReasonNoMatchingInstance,
			"no Grafana in this namespace matches %s; to use one in another, set spec.allowCrossNamespaceImport: true here and spec.allowedNamespaces there", selector)
	case spec.InstanceSelector == nil:
		t.err = fault.New(api.ReasonNoMatchingInstance, "no Grafana in namespace %s", namespace)
	default:
		t.err = fault.New(api.ReasonNoMatchingInstance, "no Grafana matches %s", metav1.FormatLabelSelector(spec.InstanceSelector))
	}
	return t
}

func refusal(grafanas []string, namespace string) error {
	return fault.New(api.ReasonNamespaceNotAllowed,
		"spec.allowedNamespaces of Grafana %s does not admit namespace %s", fault.List(grafanas), namespace)
}

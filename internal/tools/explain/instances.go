package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/selection"
)

// The reasons of an instance that has no record in the status.
const (
	reasonSelected    = "Selected"
	reasonNotSelected = "NotSelected"
)

// explainInstances lists every Grafana that has the resource, that the resource selects, or that the user may have meant it
// to select. unreported is the message for a Grafana that is selected and has no record in the status.
func (e *explainer) explainInstances(ctx context.Context, resource api.Resource, unreported string) error {
	grafanas, err := e.visibleGrafanas(ctx, resource)
	if err != nil {
		return err
	}
	instances := e.report.Instances
	for _, record := range resource.GetSyncStatus().Instances {
		instances = append(instances, Instance{
			Name: record.Name, Selected: record.Reason != api.ReasonRemoving,
			Reason: record.Reason, Message: record.Message, UID: record.UID, URL: record.URL,
		})
	}
	namespaceLabels := e.namespaceLabels(ctx)
	selectsNone := len(instances) == 0 && len(selection.Select(resource, namespaceLabels, grafanas).Names) == 0

	for _, g := range grafanas {
		name := g.Namespace + "/" + g.Name
		if kinds.Of(resource).Parents != nil && !slices.ContainsFunc(instances, func(i Instance) bool { return i.Name == name }) {
			continue // its parents decide where it goes, and Ready says why if that is nowhere
		}
		refusal, related := whyNotSelected(resource, namespaceLabels, g)
		if verdict := VerdictOf(&g, g.Status.Status); refusal == "" && !verdict.Ready {
			e.note("Grafana %s is not ready (%s): %s", name, verdict.Reason, verdict.Message)
		}
		switch {
		case slices.ContainsFunc(instances, func(i Instance) bool { return i.Name == name }):
		case refusal == "":
			instances = append(instances, Instance{Name: name, Selected: true, Reason: reasonSelected, Message: unreported})
		case related || selectsNone:
			instances = append(instances, Instance{Name: name, Reason: reasonNotSelected, Message: refusal})
		}
	}
	slices.SortStableFunc(instances, func(a, b Instance) int { return cmp.Compare(a.Name, b.Name) })
	e.report.Instances = instances
	return nil
}

// whyNotSelected returns "" for a Grafana that is selected. related is false for a Grafana
// whose labels and namespace both differ from what the resource selects.
func whyNotSelected(resource api.Resource, namespaceLabels labels.Set, g api.Grafana) (why string, related bool) {
	selected := selection.Select(resource, namespaceLabels, []api.Grafana{g})
	spec, local := resource.GetSyncSpec(), g.Namespace == resource.GetNamespace()
	selector, err := metav1.LabelSelectorAsSelector(spec.InstanceSelector)
	switch {
	case selected.Err == nil:
		return "", true
	case g.DeletionTimestamp != nil:
		return "it is being deleted", local
	case selection.InstanceName(resource) != "":
		return "spec.instanceName is " + selection.InstanceName(resource) + ", and counts only in this namespace", local
	case spec.InstanceSelector == nil && !local:
		return "it is in another namespace, and there is no spec.instanceSelector", false
	case spec.InstanceSelector != nil && err == nil && !selector.Matches(labels.Set(g.Labels)):
		return fmt.Sprintf("its labels (%s) don't match %s", labels.FormatLabels(g.Labels), selector), local
	case len(spec.InstanceNamespaces) > 0 && !slices.Contains(spec.InstanceNamespaces, g.Namespace):
		return "spec.instanceNamespaces leaves out its namespace", true
	case err == nil && !local && !spec.AllowCrossNamespaceImport && !selection.Admits(&g, namespaceLabels):
		// The operator's message for this says that no local Grafana matches, which may be false here.
		return "it is in another namespace; to use it, set spec.allowCrossNamespaceImport: true here and spec.allowedNamespaces there", true
	}
	return selected.Err.Error(), true
}

// visibleGrafanas returns all Grafanas or, if the user may not list them all, those of the namespaces that the resource names.
func (e *explainer) visibleGrafanas(ctx context.Context, resource api.Resource) ([]api.Grafana, error) {
	var all api.GrafanaList
	if err := e.kube.List(ctx, &all); !apierrors.IsForbidden(err) {
		return all.Items, err
	}
	namespaces := sets.New(e.Namespace).Insert(resource.GetSyncSpec().InstanceNamespaces...)
	for _, record := range resource.GetSyncStatus().Instances {
		namespace, _, _ := strings.Cut(record.Name, "/")
		namespaces.Insert(namespace)
	}
	for _, namespace := range sets.List(namespaces) {
		var some api.GrafanaList
		if err := e.kube.List(ctx, &some, client.InNamespace(namespace)); apierrors.IsForbidden(err) {
			e.note("You may not list Grafanas in namespace %s, so only those in the status are shown.", namespace)
		} else if err != nil {
			return nil, err
		}
		all.Items = append(all.Items, some.Items...)
	}
	if resource.GetSyncSpec().AllowCrossNamespaceImport {
		e.note("You may not list Grafanas across namespaces, so some that were not selected may be missing.")
	}
	return all.Items, nil
}

// namespaceLabels returns only the label with the namespace's name if the user may not read the namespace.
func (e *explainer) namespaceLabels(ctx context.Context) labels.Set {
	var namespace corev1.Namespace
	if e.kube.Get(ctx, client.ObjectKey{Name: e.Namespace}, &namespace) != nil {
		return labels.Set{corev1.LabelMetadataName: e.Namespace}
	}
	return namespace.Labels
}

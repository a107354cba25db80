package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/selection"
)

func (o *operator) targetsOf(ctx context.Context, resource api.Resource) (selection.Targets, error) {
	var list api.GrafanaList
	if err := o.cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return selection.Targets{}, err
	}
	return selection.Select(resource, o.namespaceLabels(ctx, resource.GetNamespace()), list.Items), nil
}

// mayWriteTo reports whether a Grafana takes resources from a namespace.
func (o *operator) mayWriteTo(ctx context.Context, namespace string, g *api.Grafana) bool {
	return g.Namespace == namespace || selection.Admits(g, o.namespaceLabels(ctx, namespace))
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

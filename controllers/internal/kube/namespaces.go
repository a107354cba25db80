package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// WatchesNamespaces is false if the operator is limited to some namespaces. It may then have only Roles, which can't read Namespaces.
func (c *Cluster) WatchesNamespaces() bool { return len(c.Namespaces) == 0 }

// NamespaceLabels returns a namespace's labels. If Namespaces are not watched, only the label with its name is known.
func (c *Cluster) NamespaceLabels(ctx context.Context, name string) labels.Set {
	if namespace := c.namespace(ctx, name); namespace != nil {
		return namespace.Labels
	}
	return labels.Set{corev1.LabelMetadataName: name}
}

// NamespaceIsGone is always false if Namespaces are not watched.
func (c *Cluster) NamespaceIsGone(ctx context.Context, name string) bool {
	return c.WatchesNamespaces() && c.namespace(ctx, name) == nil
}

// NamespaceIsTerminating is always false if Namespaces are not watched.
func (c *Cluster) NamespaceIsTerminating(ctx context.Context, name string) bool {
	namespace := c.namespace(ctx, name)
	return namespace != nil && Terminating(namespace)
}

func (c *Cluster) namespace(ctx context.Context, name string) *metav1.PartialObjectMetadata {
	namespace := Metadata("Namespace")
	if !c.WatchesNamespaces() || c.Cache.Get(ctx, types.NamespacedName{Name: name}, namespace) != nil {
		return nil
	}
	return namespace
}

package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/selection"
)

// Grafanas lists the Grafana resources. They share memory with the cache and must not be changed.
func (c *Cluster) Grafanas(ctx context.Context, options ...client.ListOption) ([]api.Grafana, error) {
	var list api.GrafanaList
	err := c.Cache.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...)
	return list.Items, err
}

// SelectGrafanas returns the Grafanas that a resource selects and may write to.
func (c *Cluster) SelectGrafanas(ctx context.Context, resource api.Resource) (selection.Grafanas, error) {
	grafanas, err := c.Grafanas(ctx)
	if err != nil {
		return selection.Grafanas{}, err
	}
	return selection.Select(resource, c.NamespaceLabels(ctx, resource.GetNamespace()), grafanas), nil
}

// Admits reports whether a Grafana takes resources from a namespace.
func (c *Cluster) Admits(ctx context.Context, g *api.Grafana, namespace string) bool {
	return g.Namespace == namespace || selection.Admits(g, c.NamespaceLabels(ctx, namespace))
}

// GrafanaEvent emits an Event about the Grafana resource of this name, if there is one.
func (c *Cluster) GrafanaEvent(name types.NamespacedName, eventType, reason, note string) {
	var grafana api.Grafana
	if c.Cache.Get(context.Background(), name, &grafana) == nil {
		c.Event(&grafana, eventType, reason, note)
	}
}

// ReportRemoval logs a removal and emits its Event on the Grafana, for when the object has no resource that could take the Event.
func (c *Cluster) ReportRemoval(grafana types.NamespacedName, note string) {
	c.logger.Info("Removed from Grafana", "grafana", grafana.String(), "note", note)
	c.GrafanaEvent(grafana, corev1.EventTypeNormal, api.ReasonRemoved, note)
}

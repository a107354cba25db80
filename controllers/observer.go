package controllers

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// HealthChanged implements instance.Observer.
func (o *operator) HealthChanged(name types.NamespacedName) { o.grafanas.ring(name, priorityNew) }

// EpochChanged implements instance.Observer.
func (o *operator) EpochChanged(name types.NamespacedName) {
	for _, r := range o.resources {
		r.wakeForGrafana(context.Background(), name)
	}
}

// Report implements instance.Observer.
func (o *operator) Report(name types.NamespacedName, reason, note string) {
	var grafana api.Grafana
	if o.cache.Get(context.Background(), name, &grafana) == nil {
		o.event(&grafana, corev1.EventTypeWarning, reason, note)
	}
}

// FolderInUse implements instance.Observer.
func (o *operator) FolderInUse(name types.NamespacedName, uid string) bool {
	return len(o.inFolder(context.Background(), name.String(), uid)) > 0
}

// Removed implements instance.Observer. It is for the removals that have no resource to tell of them.
func (o *operator) Removed(name types.NamespacedName, note string) {
	o.logger.Info("Removed from Grafana", "grafana", name.String(), "note", note)
	var grafana api.Grafana
	if o.cache.Get(context.Background(), name, &grafana) == nil {
		o.event(&grafana, corev1.EventTypeNormal, api.ReasonRemoved, note)
	}
}

// FolderUsers implements instance.Observer.
func (o *operator) FolderUsers(name types.NamespacedName, uid string) (namespaces []string) {
	for _, i := range o.pool.All() {
		if o.sameServer(name.String(), i.Name()) {
			for _, resource := range o.inFolder(context.Background(), i.Name(), uid) {
				namespaces = append(namespaces, resource.GetNamespace())
			}
		}
	}
	return namespaces
}

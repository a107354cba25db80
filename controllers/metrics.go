package controllers

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/metrics"
)

// readiness reports each resource's status from the cache, so it keeps no series and leaves none behind.
type readiness struct{ *operator }

// Start runs in the leader alone.
func (r readiness) Start(ctx context.Context) error {
	if err := ctrlmetrics.Registry.Register(r); err != nil {
		return err
	}
	<-ctx.Done()
	ctrlmetrics.Registry.Unregister(r)
	return nil
}

func (readiness) Describe(out chan<- *prometheus.Desc) { out <- metrics.Ready }

func (r readiness) Collect(out chan<- prometheus.Metric) {
	ctx := r.lifetime
	report := func(kind string, object client.Object, status *api.Status) {
		if !r.inShard(ctx, object) {
			return
		}
		value, reason := 0.0, api.ReasonProgressing
		if ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady); ready != nil && status.ObservedGeneration == object.GetGeneration() {
			if reason = ready.Reason; ready.Status == metav1.ConditionTrue {
				value = 1
			}
		}
		out <- prometheus.MustNewConstMetric(metrics.Ready, prometheus.GaugeValue, value, kind, object.GetNamespace(), object.GetName(), reason)
	}

	// The cache fails only while the operator is stopping.
	var grafanas api.GrafanaList
	_ = r.cache.List(ctx, &grafanas, client.UnsafeDisableDeepCopy)
	for i := range grafanas.Items {
		report("Grafana", &grafanas.Items[i], &grafanas.Items[i].Status.Status)
	}
	var sets api.GrafanaDashboardSetList
	_ = r.cache.List(ctx, &sets, client.UnsafeDisableDeepCopy)
	for i := range sets.Items {
		report("GrafanaDashboardSet", &sets.Items[i], &sets.Items[i].Status.Status)
	}
	for _, kind := range r.resources {
		for _, resource := range kind.list(ctx) {
			report(kind.kind.Name, resource, &resource.GetSyncStatus().Status)
		}
	}
}

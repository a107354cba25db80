package controllers

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/metrics"
)

// readyCollector reads each resource's readiness and drift from the cache at every scrape, so a deleted resource leaves no series behind.
type readyCollector struct {
	lifetime context.Context
	cluster  *kube.Cluster
	kinds    index.Kinds
}

// Start registers the collector. The manager calls it only in the leader, so a standby reports no duplicates.
func (r *readyCollector) Start(ctx context.Context) error {
	if err := ctrlmetrics.Registry.Register(r); err != nil {
		return err
	}
	<-ctx.Done()
	ctrlmetrics.Registry.Unregister(r)
	return nil
}

func (*readyCollector) Describe(out chan<- *prometheus.Desc) {
	out <- metrics.Ready
	out <- metrics.Drifted
}

func (r *readyCollector) Collect(out chan<- prometheus.Metric) {
	ctx := r.lifetime
	report := func(kind string, object client.Object, status *api.Status) {
		if !r.cluster.InShard(ctx, object) {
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
	grafanas, _ := r.cluster.Grafanas(ctx)
	for i := range grafanas {
		report("Grafana", &grafanas[i], &grafanas[i].Status.Status)
	}
	for _, kind := range members.Kinds {
		for _, set := range r.cluster.Sets(ctx, kind) {
			report(kind.Name, set, &set.GetSetStatus().Status)
		}
	}
	for _, kind := range r.kinds {
		for _, resource := range kind.List(ctx) {
			report(kind.Name, resource, &resource.GetSyncStatus().Status)
			for grafana := range driftedOn(resource) {
				if r.cluster.InShard(ctx, resource) {
					out <- prometheus.MustNewConstMetric(metrics.Drifted, prometheus.GaugeValue, 1, kind.Name, resource.GetNamespace(), resource.GetName(), grafana)
				}
			}
		}
	}
}

// driftedOn returns a set, because a resource has two records for one Grafana while its uid changes.
func driftedOn(resource api.Resource) sets.Set[string] {
	grafanas := sets.New[string]()
	for _, record := range resource.GetSyncStatus().Instances {
		if record.Reason == api.ReasonDrifted {
			grafanas.Insert(record.Name)
		}
	}
	return grafanas
}

// Package metrics declares what the operator exposes to Prometheus. Names and labels never change.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

var factory = promauto.With(ctrlmetrics.Registry)

// A "grafana" label is the namespace/name of a Grafana resource.
var (
	// Ready is computed from the informer cache at each scrape. Its label is not called "namespace", which Prometheus would rename.
	Ready = prometheus.NewDesc("hashboard_resource_ready",
		"1 if the resource is Ready at its current generation, else 0.",
		[]string{"kind", "resource_namespace", "name", "reason"}, nil)

	// Drifted is computed like Ready, and has no series for an object that has not drifted.
	Drifted = prometheus.NewDesc("hashboard_resource_drifted",
		"1 while driftPolicy: Report leaves a change to the resource's object in place.",
		[]string{"kind", "resource_namespace", "name", "grafana"}, nil)

	SyncLatency = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "hashboard_sync_latency_seconds",
		Help:    "Time from seeing a change of spec or source to a Grafana accepting it.",
		Buckets: []float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300},
	}, []string{"kind"})

	DriftCorrections = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "hashboard_drift_corrections_total",
		Help: "Edits, moves and deletions in Grafana that were reverted.",
	}, []string{"kind", "grafana"})

	GrafanaRequests = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "hashboard_grafana_requests_total",
		Help: `Requests to Grafana, by HTTP status, or "error" where no answer came.`,
	}, []string{"grafana", "method", "code"})

	WriteLimit = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "hashboard_grafana_write_limit",
		Help: "Concurrent writes that a Grafana is allowed now.",
	}, []string{"grafana"})
)

// Forget deletes the series of a Grafana resource that was deleted.
func Forget(grafana string) {
	for _, series := range []*prometheus.MetricVec{DriftCorrections.MetricVec, GrafanaRequests.MetricVec, WriteLimit.MetricVec} {
		series.DeletePartialMatch(prometheus.Labels{"grafana": grafana})
	}
}

package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// usage is a reading of every meter, or the difference between two.
type usage struct {
	traffic
	// writes includes those that the API server refused or found to change nothing.
	writes, events, cpuSeconds float64
}

var (
	writeVerbs = []string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}
	// housekeeping is what the API server writes to by itself.
	housekeeping = []string{
		"leases", "endpoints", "endpointslices", "ipaddresses", "servicecidrs", "flowschemas", "prioritylevelconfigurations",
	}
)

// read takes Kubernetes writes from the API server's own metrics, which know nothing of the contender.
func (a *arena) read(ctx context.Context) (usage, error) {
	now := usage{traffic: a.grafanas.total()}
	if a.operator != nil {
		var err error
		if now.cpuSeconds, err = a.operator.cpuSeconds(); err != nil {
			return now, err
		}
	}

	text, err := a.core.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return now, fmt.Errorf("read the API server's metrics: %w", err)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return now, err
	}
	const counter = "apiserver_request_total"
	if families[counter] == nil {
		return now, fmt.Errorf("the API server's metrics lack %s", counter)
	}
	for _, metric := range families[counter].GetMetric() {
		labels := map[string]string{}
		for _, label := range metric.GetLabel() {
			labels[label.GetName()] = label.GetValue()
		}
		switch {
		case !slices.Contains(writeVerbs, labels["verb"]), slices.Contains(housekeeping, labels["resource"]):
		case labels["resource"] == "events":
			now.events += metric.GetCounter().GetValue()
		default:
			now.writes += metric.GetCounter().GetValue()
		}
	}
	return now, nil
}

func (a *arena) usedSince(ctx context.Context, before usage) (usage, error) {
	now, err := a.read(ctx)
	return usage{
		traffic: now.since(before.traffic),
		writes:  now.writes - before.writes, events: now.events - before.events, cpuSeconds: now.cpuSeconds - before.cpuSeconds,
	}, err
}

// perCopy spreads a count of Grafana requests over the dashboards on all instances.
func (a *arena) perCopy(count int) float64 { return float64(count) / float64(a.load.copies()) }

func (a *arena) perDashboard(amount float64) float64 { return amount / float64(a.load.dashboards) }

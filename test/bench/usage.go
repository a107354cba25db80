package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/procfs"
)

// usage is a reading of every counter, or the difference between two readings.
type usage struct {
	traffic
	// writes includes those that the API server refused or found to change nothing.
	writes, events, cpuSeconds float64
}

var (
	writeVerbs = []string{"POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"}
	// housekeeping lists the resources that the API server writes by itself.
	housekeeping = []string{
		"leases", "endpoints", "endpointslices", "ipaddresses", "servicecidrs", "flowschemas", "prioritylevelconfigurations",
	}
)

// readUsage returns the current usage. Kubernetes writes come from the API server's metrics, so every contender is
// counted in the same way.
func (env *environment) readUsage(ctx context.Context) (usage, error) {
	now := usage{traffic: env.grafanas.total()}
	if env.operator != nil {
		var err error
		if now.cpuSeconds, err = env.operator.cpuSeconds(); err != nil {
			return now, err
		}
	}

	text, err := env.core.RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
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

func (env *environment) usedSince(ctx context.Context, before usage) (usage, error) {
	now, err := env.readUsage(ctx)
	return usage{
		traffic: now.since(before.traffic),
		writes:  now.writes - before.writes, events: now.events - before.events, cpuSeconds: now.cpuSeconds - before.cpuSeconds,
	}, err
}

// perCopy divides a count of Grafana requests by the number of dashboards on all instances.
func (env *environment) perCopy(count int) float64 {
	return float64(count) / float64(env.load.copies())
}

func (env *environment) perDashboard(amount float64) float64 {
	return amount / float64(env.load.dashboards)
}

// machineCPUSeconds returns how long the cores have been busy, with whatever process.
func machineCPUSeconds() (float64, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	stat, err := proc.Stat()
	cpu := stat.CPUTotal
	return cpu.User + cpu.Nice + cpu.System + cpu.IRQ + cpu.SoftIRQ, err
}

// measureOtherCPU returns a function that records the CPU time which everything but the operator has used since.
// That is mostly the API server, etcd and the stand-in.
func (env *environment) measureOtherCPU() (record func() error, err error) {
	before, err := machineCPUSeconds()
	return func() error {
		after, err := machineCPUSeconds()
		own := 0.0
		if env.operator != nil && err == nil {
			own, err = env.operator.cpuSeconds()
		}
		env.figures[coldOtherCPUSeconds] = after - before - own
		return err
	}, err
}

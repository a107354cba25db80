package main

import "slices"

// figure names a measurement in the JSON report.
type figure string

type figures map[figure]float64

type row struct {
	figure figure
	label  string
}

// rows holds the figures in the order of their declaration, which is also their order in the table.
var rows []row

func newFigure(name figure, label string) figure {
	rows = append(rows, row{name, label})
	return name
}

var (
	coldSeconds         = newFigure("coldSeconds", "Cold sync, process start to last save (s)")
	coldOverFloor       = newFigure("coldOverFloor", "Cold sync, times the floor")
	coldQuietSeconds    = newFigure("coldQuietSeconds", "Cold sync, until quiet with every status written (s)")
	coldRequests        = newFigure("coldRequests", "Cold sync, Grafana requests per dashboard")
	coldSaves           = newFigure("coldSaves", "Cold sync, saves per dashboard")
	coldHealthChecks    = newFigure("coldHealthChecks", "Cold sync, health checks in all")
	coldWrites          = newFigure("coldWrites", "Cold sync, Kubernetes writes per dashboard")
	coldEvents          = newFigure("coldEvents", "Cold sync, Events per dashboard")
	coldCPUSeconds      = newFigure("coldCPUSeconds", "Cold sync, operator CPU (s)")
	coldOtherCPUSeconds = newFigure("coldOtherCPUSeconds", "Cold sync, CPU of everything else on the machine (s)")
	coldPeakMiB         = newFigure("coldPeakMiB", "Cold sync, peak resident memory (MiB)")
	peakMiB             = newFigure("peakMiB", "Peak resident memory, later phases included (MiB)")
	binaryMiB           = newFigure("binaryMiB", "Of that, pages of the binary (MiB)")

	editMedianMillis   = newFigure("editMedianMillis", "ConfigMap edit to Grafana, median (ms)")
	editP95Millis      = newFigure("editP95Millis", "ConfigMap edit to Grafana, p95 (ms)")
	editRequests       = newFigure("editRequests", "Grafana requests per edit")
	editCPUMillis      = newFigure("editCPUMillis", "Operator CPU per edit (ms)")
	unrelatedCPUMillis = newFigure("unrelatedCPUMillis", "Operator CPU per edit of an unrelated ConfigMap (ms)")

	listedEditMedianMillis = newFigure("listedEditMedianMillis", "Edit after a drift scan, median (ms)")
	listedEditRequests     = newFigure("listedEditRequests", "Edit after a drift scan, Grafana requests")

	restartSeconds       = newFigure("restartSeconds", "Restart, until quiet (s)")
	restartSaves         = newFigure("restartSaves", "Restart, saves per dashboard")
	restartGrafanaWrites = newFigure("restartGrafanaWrites", "Restart, Grafana writes in all")
	restartRequests      = newFigure("restartRequests", "Restart, Grafana requests per dashboard")
	restartWrites        = newFigure("restartWrites", "Restart, Kubernetes writes per dashboard")
	restartCPUSeconds    = newFigure("restartCPUSeconds", "Restart, operator CPU (s)")

	resyncPeriodSeconds = newFigure("resyncPeriodSeconds", "Idle resync, period (s)")
	resyncWrites        = newFigure("resyncWrites", "Idle resync, Kubernetes writes per dashboard and period")
	resyncEvents        = newFigure("resyncEvents", "Idle resync, Events per dashboard and period")
	resyncRequests      = newFigure("resyncRequests", "Idle resync, Grafana requests per dashboard and period")
	resyncGroupReads    = newFigure("resyncGroupReads", "Idle resync, reads of one group per rule group and period")
	resyncHealthChecks  = newFigure("resyncHealthChecks", "Idle resync, health checks per period")
	resyncCPUMillis     = newFigure("resyncCPUMillis", "Idle resync, operator CPU per dashboard and period (ms)")

	resyncEditMedianMillis   = newFigure("resyncEditMedianMillis", "Edit during a resync, median (ms)")
	resyncEditMaxMillis      = newFigure("resyncEditMaxMillis", "Edit during a resync, slowest (ms)")
	coldEditMedianMillis     = newFigure("coldEditMedianMillis", "Edit during a cold sync, median (ms)")
	coldEditSavedMaxMillis   = newFigure("coldEditSavedMaxMillis", "Edit during a cold sync, slowest of a saved dashboard (ms)")
	coldEditWaitingMaxMillis = newFigure("coldEditWaitingMaxMillis", "Edit during a cold sync, slowest of a waiting dashboard (ms)")
)

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// percentile uses the nearest-rank method.
func percentile(values []float64, percent int) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)*percent+99)/100-1]
}

func medians(samples []figures) figures {
	values := map[figure][]float64{}
	for _, sample := range samples {
		for key, value := range sample {
			values[key] = append(values[key], value)
		}
	}
	middle := figures{}
	for key := range values {
		middle[key] = median(values[key])
	}
	return middle
}

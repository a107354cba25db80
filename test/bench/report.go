package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

type report struct {
	Hardware string   `json:"hardware"`
	Grafana  string   `json:"grafana"`
	Results  []result `json:"results"`
}

// result is what one contender did with one workload.
type result struct {
	Scenario   string  `json:"scenario"`
	Dashboards int     `json:"dashboards"`
	Workload   string  `json:"workload"`
	Contender  string  `json:"contender"`
	Runs       int     `json:"runs"`
	Figures    figures `json:"figures"`
	Failed     bool    `json:"failed,omitempty"`
}

func newReport(opts options) (report, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return report{}, fmt.Errorf("the benchmark needs Linux: %w", err)
	}
	cpus, cpuErr := proc.CPUInfo()
	memory, memoryErr := proc.Meminfo()
	if err := errors.Join(cpuErr, memoryErr); err != nil {
		return report{}, err
	}
	return report{
		Hardware: fmt.Sprintf("%d cores of %s, %.0f GiB, %s/%s, %s",
			runtime.NumCPU(), cpus[0].ModelName, float64(*memory.MemTotalBytes)/(1<<30), runtime.GOOS, runtime.GOARCH, runtime.Version()),
		Grafana: fmt.Sprintf("a stand-in for %s, with %s added to each request unless a workload says otherwise", opts.grafana, localLatency),
	}, nil
}

// readReports merges reports. If two have a result for the same contender and workload, the later one wins.
func readReports(paths []string) (report, error) {
	var merged report
	for i, path := range paths {
		var next report
		text, err := os.ReadFile(path)
		if err != nil {
			return merged, err
		}
		if err := json.Unmarshal(text, &next); err != nil {
			return merged, fmt.Errorf("%s: %w", path, err)
		}
		if i > 0 && (next.Hardware != merged.Hardware || next.Grafana != merged.Grafana) {
			return merged, fmt.Errorf("%s was measured on other hardware or another Grafana than %s", path, paths[0])
		}
		merged.Hardware, merged.Grafana = next.Hardware, next.Grafana
		for _, r := range next.Results {
			if at := slices.IndexFunc(merged.Results, func(old result) bool { return old.Workload == r.Workload && old.Contender == r.Contender }); at >= 0 {
				merged.Results[at] = r
			} else {
				merged.Results = append(merged.Results, r)
			}
		}
	}
	return merged, nil
}

// save writes the files that were asked for.
func (r report) save(opts options) error {
	if opts.jsonPath != "" {
		text, err := json.MarshalIndent(r, "", "  ")
		if err != nil {
			return err
		}
		if err := os.WriteFile(opts.jsonPath, append(text, '\n'), 0o644); err != nil {
			return err
		}
	}
	if opts.svgPath != "" && len(r.Results) > 0 {
		return os.WriteFile(opts.svgPath, []byte(plot(groupBy(r.Results, func(r result) string { return r.Scenario })[0])), 0o644)
	}
	return nil
}

// groupBy keeps the groups in the order of their first members.
func groupBy(results []result, key func(result) string) [][]result {
	var groups [][]result
	for _, r := range results {
		if at := slices.IndexFunc(groups, func(group []result) bool { return key(group[0]) == key(r) }); at >= 0 {
			groups[at] = append(groups[at], r)
		} else {
			groups = append(groups, []result{r})
		}
	}
	return groups
}

const legend = `An edit's clock runs from just before the ConfigMap's update is sent until Grafana has stored the save.
Grafana requests and saves per dashboard are for one instance. Requests include all that a probe asks, except for /api/health.
Kubernetes writes are counted by the API server, and include refused ones but not Events or leases.
`

func (r report) writeMarkdown(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Hardware: %s.\nGrafana is %s.\n%s", r.Hardware, r.Grafana, legend)
	for _, results := range groupBy(r.Results, func(r result) string { return r.Workload }) {
		fmt.Fprintf(&text, "\n### %s\n\n| |", results[0].Workload)
		for _, result := range results {
			fmt.Fprintf(&text, " %s |", result.heading())
		}
		fmt.Fprintf(&text, "\n|---|%s\n", strings.Repeat("--:|", len(results)))
		for _, row := range rows {
			cells, measured := make([]string, len(results)), false
			for i, result := range results {
				if value, ok := result.Figures[row.figure]; ok {
					cells[i], measured = rounded(value), true
				}
			}
			if measured {
				fmt.Fprintf(&text, "| %s | %s |\n", strings.ReplaceAll(row.label, "dashboard", nounOf(results[0].Scenario)), strings.Join(cells, " | "))
			}
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (r result) heading() string {
	switch {
	case r.Failed:
		return r.Contender + " (failed)"
	case r.Runs > 1:
		return fmt.Sprintf("%s (median of %d)", r.Contender, r.Runs)
	}
	return r.Contender
}

// rounded keeps three digits, so that a small count never shows as none.
func rounded(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

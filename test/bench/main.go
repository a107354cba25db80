// Bench measures the operator's binary against a real API server and the Grafana stand-in. It compares it with the
// floor, which is the least work that any operator could do, and optionally with another operator. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"hashboard.dev/hashboard/test/cluster"
)

// An interrupt needs no handler: a cluster's processes and files go away with this process.
func main() {
	log.SetFlags(log.Ltime)
	opts, err := parseOptions(os.Args[1:], os.Stderr)
	if err == nil {
		err = run(context.Background(), opts, os.Stdout)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, opts options, out io.Writer) error {
	if len(opts.earlier) > 0 {
		merged, err := readReports(opts.earlier)
		if err != nil {
			return err
		}
		return errors.Join(merged.writeMarkdown(out), merged.save(opts))
	}

	if opts.ours.binary == "" {
		var err error
		if opts.ours.binary, err = cluster.BuildOperator(); err != nil {
			return err
		}
	}
	// envtest complains if it has no logger.
	ctrllog.SetLogger(logr.Discard())
	// The default of 2 GiB is too little for the larger scenarios.
	if err := os.Setenv("ETCD_QUOTA_BACKEND_BYTES", fmt.Sprint(int64(8<<30))); err != nil {
		return err
	}
	report, err := newReport(opts)
	if err != nil {
		return err
	}
	var failures []error
	for _, name := range opts.scenarios {
		for _, size := range opts.sizes {
			results, err := compare(ctx, opts, newWorkload(name, size, opts.unrelated))
			report.Results = append(report.Results, results...)
			// The report is saved after each workload, so that an interrupted run keeps its results.
			failures = append(failures, err, report.save(opts))
		}
	}
	return errors.Join(append(failures, report.writeMarkdown(out))...)
}

// compare alternates the contenders within each repeat, so that a slowdown of the machine affects them all. A
// contender that fails keeps the figures measured so far, and is not run again.
func compare(ctx context.Context, opts options, load workload) ([]result, error) {
	var contenders []contender
	// The floor saves only dashboards.
	if opts.runs(phaseFloor) && !load.ruleGroups {
		contenders = append(contenders, floor)
	}
	if slices.ContainsFunc(opts.phases, func(phase string) bool { return phase != phaseFloor }) {
		contenders = append(contenders, opts.ours)
		if opts.peer.binary != "" && load.worksWithPeer() {
			contenders = append(contenders, opts.peer)
		}
	}

	samples := make([][]figures, len(contenders))
	failures := make([]error, len(contenders))
	for range opts.repeat {
		var floorSeconds float64
		for i, who := range contenders {
			if failures[i] != nil {
				continue
			}
			log.Printf("%s, %d %ss: %s", load.scenario, load.dashboards, nounOf(load.scenario), who.name)
			got, err := measure(ctx, opts, load, who)
			if err != nil {
				failures[i] = fmt.Errorf("%s, %d %ss, %s: %w", load.scenario, load.dashboards, nounOf(load.scenario), who.name, err)
				log.Print(failures[i])
			}
			if seconds, measured := got[coldSeconds]; who.isFloor() {
				floorSeconds = seconds
			} else if measured && floorSeconds > 0 {
				got[coldOverFloor] = seconds / floorSeconds
			}
			samples[i] = append(samples[i], got)
		}
	}

	results := make([]result, len(contenders))
	for i, who := range contenders {
		results[i] = result{
			Scenario: load.scenario, Dashboards: load.dashboards, Workload: load.String(),
			Contender: who.name, Runs: len(samples[i]), Figures: medians(samples[i]), Failed: failures[i] != nil,
		}
	}
	return results, errors.Join(failures...)
}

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
	var comparisons []comparison
	for _, name := range opts.scenarios {
		for _, size := range opts.sizes {
			comparisons = append(comparisons, newComparison(opts, newWorkload(name, size, opts.unrelated)))
		}
	}
	var failures []error
	// Each repeat goes through all workloads and contenders, so that a slowdown of the machine affects them all.
	for range opts.repeat {
		for _, c := range comparisons {
			failures = append(failures, c.measureEach(ctx, opts))
			// The report is saved after each workload, so that an interrupted run keeps its results.
			report.Results = resultsOf(comparisons)
			failures = append(failures, report.save(opts))
		}
	}
	return errors.Join(append(failures, report.writeMarkdown(out))...)
}

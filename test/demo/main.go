// Command demo follows examples/kustomize into Grafana through an apply, an edit and a revert,
// on a real Kubernetes API server. It fails if Grafana ever disagrees with what was applied.
//
// It uses the Grafana at GRAFANA_URL, with GRAFANA_TOKEN or with GRAFANA_USER and
// GRAFANA_PASSWORD, and otherwise the stand-in. Run it with `make demo`.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const exitInterrupted = 130

func main() {
	keep := flag.Bool("keep", false, "stay up afterwards, until Ctrl-C")
	flag.Parse()
	// envtest complains if it has no logger.
	ctrllog.SetLogger(logr.Discard())

	// A closed terminal or pipe mustn't skip the clean-up of a real Grafana.
	signal.Ignore(syscall.SIGPIPE)
	ctx, restoreSignals := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second Ctrl-C ends the demo at once, and the cluster's processes exit with it.
	context.AfterFunc(ctx, restoreSignals)

	d := &demo{out: newPrinter(os.Stdout), getenv: os.Getenv, keep: *keep}
	if err := d.run(ctx); err != nil {
		if ctx.Err() != nil {
			fmt.Fprintln(os.Stderr, "\nThe demo was interrupted:", err)
			os.Exit(exitInterrupted)
		}
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

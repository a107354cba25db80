// Command hashboard keeps Grafana equal to what is in Git.
package main

import (
	"os"

	ctrl "sigs.k8s.io/controller-runtime"

	"hashboard.dev/hashboard/internal/cli"
)

func main() {
	if cli.New().ExecuteContext(ctrl.SetupSignalHandler()) != nil {
		// As with diff, 1 is left for "something differs".
		os.Exit(2)
	}
}

// Command hashboard keeps Grafana equal to what is in Git.
package main

import (
	"embed"
	"errors"
	"os"

	"hashboard.dev/hashboard/internal/cli"
)

//go:embed config/crd/bases/*.yaml
var crds embed.FS

func main() {
	switch err := cli.InvokedAs(cli.New(crds), os.Args[0]).Execute(); {
	case errors.Is(err, cli.ErrFound):
		os.Exit(1)
	case err != nil:
		os.Exit(2)
	}
}

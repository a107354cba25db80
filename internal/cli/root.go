// Package cli holds the commands of the hashboard binary.
package cli

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"
)

// ErrFound means that a command worked, and found something that it has already reported.
var ErrFound = errors.New("problems were found")

// New returns the root command. crds holds the CustomResourceDefinitions, at any depth.
func New(crds fs.FS) *cobra.Command {
	root := &cobra.Command{
		Use:          "hashboard",
		Short:        "Keep Grafana equal to what is in Git",
		SilenceUsage: true,
	}
	root.AddCommand(newRun(), newLint(crds), newExplain(), newMigrate())
	return root
}

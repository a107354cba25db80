// Package cli holds the commands of the hashboard binary.
package cli

import "github.com/spf13/cobra"

// New returns the root command.
func New() *cobra.Command {
	root := &cobra.Command{
		Use:          "hashboard",
		Short:        "Keep Grafana equal to what is in Git",
		SilenceUsage: true,
	}
	root.AddCommand(newRun())
	return root
}

package cli

import (
	"io/fs"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/lint"
)

func newLint(crds fs.FS) *cobra.Command {
	var format reportFormat
	command := &cobra.Command{
		Use:   "lint FILE|FOLDER|-...",
		Short: "Check manifests and dashboard files, with no cluster",
		Long: `Check manifests and dashboard files with the operator's own code, and with no cluster.

It exits with 1 if there are errors, and with 0 if there are only warnings.`,
		Example: `  kustomize build overlays/prod | hashboard lint -
  hashboard lint dashboards/ -o json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			files, err := readFiles(paths, command.InOrStdin())
			if err != nil {
				return err
			}
			report, err := lint.Check(command.Context(), crds, files)
			if err != nil {
				return err
			}
			if err := format.print(command, report); err != nil {
				return err
			}
			return foundIf(command, report.Errors > 0)
		},
	}
	format.addFlag(command)
	return command
}

package cli

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/lint"
)

func newLint(crds fs.FS) *cobra.Command {
	var format reportFormat
	var namespace string
	command := &cobra.Command{
		Use:   "lint FILE|FOLDER|-...",
		Short: "Check manifests and dashboard files, with no cluster",
		Long: `Check manifests and dashboard files with the operator's own code, and with no cluster.

It exits with 0 if there are at most warnings, with 1 if there are errors, and with 2
if it couldn't run or found nothing to check.`,
		Example: `  kustomize build overlays/prod | hashboard lint -
  helm template ./chart | hashboard lint - -n monitoring
  hashboard lint dashboards/ -o json`,
		Args: needsInput,
		RunE: func(command *cobra.Command, paths []string) error {
			files, err := readOrBuild(paths, command.InOrStdin())
			if err != nil {
				return err
			}
			report, err := lint.Check(command.Context(), crds, files, namespace)
			if err != nil {
				return err
			}
			// A wrong path must not be reported as clean manifests.
			if report.Checked == 0 && report.Errors == 0 {
				return errors.New("the input has no manifest and no dashboard; for a kustomization, pipe in the output of kustomize build, and for Jsonnet that of jsonnet")
			}
			if err := format.print(command, report); err != nil {
				return err
			}
			return exitOneIf(command, report.Errors > 0)
		},
	}
	addNamespaceFlag(command, &namespace, "")
	format.addFlag(command)
	return command
}

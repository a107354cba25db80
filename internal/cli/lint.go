package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/lint"
)

func newLint(crds fs.FS) *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "lint FILE|FOLDER|-...",
		Short: "Check manifests and dashboard files, with no cluster",
		Long: `Check manifests and dashboard files with the operator's own code, and with no cluster.

It exits with 1 if there are errors, and with 0 if there are only warnings.`,
		Example: `  kustomize build overlays/prod | hashboard lint -
  hashboard lint dashboards/ -o json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			if output != "text" && output != "json" {
				return fmt.Errorf("--output must be text or json, not %q", output)
			}
			files, err := readFiles(paths, command.InOrStdin())
			if err != nil {
				return err
			}
			report, err := lint.Check(command.Context(), crds, files)
			if err != nil {
				return err
			}
			if err := printReport(command.OutOrStdout(), report, output); err != nil || report.Errors == 0 {
				return err
			}
			command.SilenceErrors = true
			return ErrFound
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "text", "text or json")
	return command
}

func printReport(out io.Writer, report lint.Report, output string) error {
	if output == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(report)
	}
	var text strings.Builder
	for _, finding := range report.Findings {
		fmt.Fprintln(&text, finding)
	}
	_, err := fmt.Fprintf(out, "%schecked: %d, errors: %d, warnings: %d\n", &text, report.Checked, report.Errors, len(report.Findings)-report.Errors)
	return err
}

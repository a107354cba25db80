package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/ci"
	"hashboard.dev/hashboard/internal/tools/kustomization"
	"hashboard.dev/hashboard/internal/tools/lint"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// lintOptions are the flags of lint.
type lintOptions struct {
	namespace, format string
	ignore, external  []string
	strict            bool
	restrictor        kustomization.LoadRestrictor
}

func newLint(crds fs.FS) *cobra.Command {
	var flags lintOptions
	command := &cobra.Command{
		Use:   "lint FILE|FOLDER|-...",
		Short: "Check manifests and dashboard files, with no cluster",
		Long: `Check manifests and dashboard files with the operator's own code, and with no cluster.

` + buildHelp + `

Each finding ends with its code. --ignore silences a code everywhere, and the annotation
` + manifests.IgnoreAnnotation + ` does so for one manifest.

It exits with 0 if there are at most warnings, with 1 if there are errors or, with --strict,
warnings, and with 2 if it couldn't run or found nothing to check.`,
		Example: `  hashboard lint overlays/prod
  hashboard lint . --strict --ignore flux-substitution --external 'monitoring-*' -o github
  helm template ./chart | hashboard lint - -n monitoring
  hashboard lint dashboards/ -o json`,
		Args: needsInput,
		RunE: func(command *cobra.Command, paths []string) error {
			options, err := flags.parse()
			if err != nil {
				return err
			}
			in, err := readInput(paths, command.InOrStdin(), flags.restrictor.Apply)
			if err != nil {
				return err
			}
			report, err := lint.CheckEach(command.Context(), crds, in.applies(), options)
			if err != nil {
				return err
			}
			// A wrong path must not be reported as clean manifests.
			if report.Checked == 0 && report.Errors == 0 {
				return errors.New("the input has no manifest and no dashboard; for a kustomization, name its folder, and for Jsonnet name the .jsonnet file")
			}
			if err := flags.print(command, report); err != nil {
				return err
			}
			return exitOneIf(command, report.Errors > 0 || flags.strict && len(report.Findings) > 0)
		},
	}
	addNamespaceFlag(command, &flags.namespace, "")
	addLoadRestrictorFlag(command, &flags.restrictor)
	command.Flags().StringVarP(&flags.format, "output", "o", "text", "text, json, github or sarif")
	command.Flags().StringArrayVar(&flags.ignore, "ignore", nil, "codes of findings to leave out, separated by commas")
	command.Flags().StringArrayVar(&flags.external, "external", nil,
		"a pattern for a ConfigMap, Secret or datasource that comes from elsewhere: its name or, for a selector, LABEL=VALUE; may be repeated")
	command.Flags().BoolVar(&flags.strict, "strict", false, "exit with 1 for warnings too")
	return command
}

func (o *lintOptions) parse() (options manifests.Options, err error) {
	if !slices.Contains([]string{"text", "json", "github", "sarif"}, o.format) {
		return options, fmt.Errorf("--output is %q, and must be text, json, github or sarif", o.format)
	}
	options = manifests.Options{Namespace: o.namespace, Ignore: manifests.ParseCodes(strings.Join(o.ignore, ","))}
	for _, code := range options.Ignore {
		if err := code.CheckIgnorable(); err != nil {
			return options, fmt.Errorf("--ignore: %w", err)
		}
	}
	if options.External, err = manifests.ParseExternal(o.external); err != nil {
		return options, fmt.Errorf("--external: %w", err)
	}
	return options, nil
}

func (o *lintOptions) print(command *cobra.Command, report manifests.Report) (err error) {
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	switch o.format {
	case "json":
		err = encoder.Encode(report)
	case "sarif":
		err = encoder.Encode(ci.SARIF(report, command.Root().Version))
	case "github":
		_, err = fmt.Fprint(command.OutOrStdout(), ci.GitHub(report))
	default:
		_, err = fmt.Fprint(command.OutOrStdout(), report)
	}
	return err
}

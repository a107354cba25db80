package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/migrate"
)

func newMigrate() *cobra.Command {
	var output, namespace string
	var livePaths []string
	command := &cobra.Command{
		Use:   "migrate FILE|FOLDER|-...",
		Short: "Convert grafana-operator manifests and provisioning files",
		Long: `Convert the manifests of grafana-operator v5 and v4, and print them on standard output.

Comments, uids and folders are kept, and other documents pass through. Whatever is not
carried over is named on standard error. It changes no file and needs no cluster.

A Grafana provisioning file that you name, or pipe in, becomes one resource for each item.
Its variables and secrets become references to a Secret, whose keys the notes name.

Some uids are known only to the live resources, so give it those too: with --live, or
among the files. Read docs/migration.md before you delete any old resource.

It exits with 0 if it converted, notes or not, and with 2 if it could not or found no manifest.`,
		Example: `  kubectl get grafanas.grafana.integreatly.org,grafanadashboards.grafana.integreatly.org -A -o yaml > live.yaml
  hashboard migrate live.yaml > new.yaml
  hashboard migrate --live live.yaml -n shop dashboards/shop.yaml
  hashboard migrate provisioning/datasources/*.yaml provisioning/alerting/*.yaml
  kustomize build overlays/prod | hashboard migrate --live live.yaml - | hashboard lint -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			if output != "yaml" && output != "json" {
				return fmt.Errorf("--output must be yaml or json, not %q", output)
			}
			if slices.Contains(paths, "-") && slices.Contains(livePaths, "-") {
				return errors.New("standard input can't be both converted and --live")
			}
			files, err := readFiles(paths, command.InOrStdin())
			if err != nil {
				return err
			}
			live, err := readFiles(livePaths, command.InOrStdin())
			if err != nil {
				return err
			}
			for _, file := range live {
				if file.Named && len(bytes.TrimSpace(file.Content)) == 0 {
					return fmt.Errorf("%s is empty; it should hold the output of kubectl get -o yaml", file.Name)
				}
			}
			result, err := migrate.Convert(files, live, namespace)
			if err != nil {
				return err
			}
			return printMigration(command.OutOrStdout(), command.ErrOrStderr(), result, output)
		},
	}
	command.Flags().StringArrayVar(&livePaths, "live", nil, "the output of kubectl get -o yaml, to read uids and namespaces from; it is not printed")
	addNamespaceFlag(command, &namespace, "")
	command.Flags().StringVarP(&output, "output", "o", "yaml", "yaml, or json for one object with the manifests and the notes")
	return command
}

func printMigration(out, errOut io.Writer, result migrate.Result, output string) error {
	if output == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	if _, err := io.WriteString(out, result.Manifests); err != nil {
		return err
	}
	var notes strings.Builder
	for _, note := range result.Notes {
		fmt.Fprintln(&notes, note)
	}
	_, err := fmt.Fprintf(errOut, "%sconverted: %d, notes: %d\n", &notes, result.Converted, len(result.Notes))
	return err
}

package cli

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/copies"
)

func newPreview(crds fs.FS) *cobra.Command {
	var input untrustedInput
	var options copies.Options
	command := &cobra.Command{
		Use:   "preview FILE|FOLDER|-... --name NAME",
		Short: "Print manifests that put copies of the dashboards in a folder of their own",
		Long: `Print manifests for copies of the dashboards and library panels, to try a pull request in Grafana.

The copies have their own uids and folder, and their links lead to each other. Nothing else
is copied, and nothing that comes from a Secret. It needs neither Grafana nor a cluster.`,
		Example: `  hashboard preview overlays/prod --name pr-42 | kubectl apply -f -
  kubectl delete hbd,hblp -l ` + copies.Label + `=pr-42`,
		Args: needsInput,
		RunE: withPrintableErrors(func(command *cobra.Command, paths []string) error {
			if err := options.Check(); err != nil {
				return err
			}
			cluster, err := input.loadHead(command, crds, paths)
			if err != nil {
				return err
			}
			if err := renderAll(command, cluster, withoutCredentials(cluster.Resources)); err != nil {
				return err
			}
			for _, r := range cluster.Resources {
				if r.Model == nil || r.MadeFromSecret() {
					command.PrintErrf("warning: %s is left out, as it needs a Secret or something else that can't be read here\n", r.Label)
				}
			}
			printed, err := copies.Manifests(cluster, cluster.Resources, options)
			if err != nil {
				return err
			} else if len(printed) == 0 {
				return errors.New("the input has no dashboard and no library panel to copy")
			}
			_, err = command.OutOrStdout().Write(printed)
			return err
		}),
	}
	addNamespaceFlag(command, &input.namespace, "default")
	addDownloadFlags(command, &input.downloads)
	addLoadRestrictorFlag(command, &input.restrictor)
	input.addRemoteFlag(command)
	command.Flags().StringVar(&options.Name, "name", "", "the preview's name, such as pr-42, which its folder, uids and titles get")
	command.Flags().StringVar(&options.Parent, "folder", "Previews", "the path of the folder that holds the previews' folders")
	return command
}

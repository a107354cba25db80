package cli

import (
	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/tools/status"
)

func newStatus() *cobra.Command {
	var format reportFormat
	var kubeconfig kubeconfigFlags
	var from connection
	var everywhere, all bool
	command := &cobra.Command{
		Use:   "status",
		Short: "List what is not ready or has drifted",
		Long: `List the resources that are not ready or have drifted, grouped by cause, with their
addresses in Grafana. It only reads.

Given Grafana's address, it also lists the objects there that carry Hashboard's mark and
whose resource doesn't exist.

` + credentialsHelp + `

It exits with 1 if a resource is not ready, and with 2 on an error.`,
		Example: `  hashboard status -n team-a
  hashboard status -A --url https://grafana.example.com`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, namespace, err := kubeconfig.find()
			if err != nil {
				return err
			}
			if everywhere {
				namespace = ""
			}
			var live *grafana.Client
			if from.address() != "" {
				if live, err = from.open(command.Context()); err != nil {
					return err
				}
				defer live.Close()
			}
			report, err := status.Read(command.Context(), config, namespace, live)
			if err != nil {
				return err
			}
			report.Verbose = all
			if err := format.print(command, report); err != nil {
				return err
			}
			return exitOneIf(command, report.NotReady > 0)
		},
	}
	kubeconfig.add(command, "the namespace to read")
	from.addFlags(command)
	format.addFlag(command)
	command.Flags().BoolVarP(&everywhere, "all-namespaces", "A", false, "read every namespace")
	command.Flags().BoolVar(&all, "all", false, "list more than ten resources for each cause")
	return command
}

package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/export"
)

func newExport() *cobra.Command {
	var from connection
	var format reportFormat
	var selector string
	var alerting, datasources, permissions bool
	command := &cobra.Command{
		Use:   "export FOLDER",
		Short: "Write a live Grafana's dashboards as a kustomization that adopts them",
		Long: `Write a live Grafana's dashboards, with their folders and library panels, as a
kustomization that adopts them. FOLDER must be new or empty. Grafana is only read.

With --alerting it also writes the rule groups, contact points, notification policy,
mute timings and templates. --datasources adds the datasources, and --permissions those
of each dashboard and folder. It writes no secret: the report names the Secrets that you
have to create for the contact points and datasources.

` + credentialsHelp + `

It exits with 1 if something could not be exported, and with 2 if nothing was written
because of an error.`,
		Example: `  hashboard export dashboards --url https://grafana.example.com --instance-selector instance=main
  kubectl kustomize dashboards | hashboard diff - -n monitoring --url https://grafana.example.com
  kubectl apply -k dashboards -n monitoring
  hashboard export grafana --alerting --datasources --permissions --url https://grafana.example.com`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx, stop := untilSignalled(command)
			defer stop()
			if len(args) != 1 || args[0] == "" || args[0] == "-" {
				return errors.New("name one folder to write to")
			}
			var lastPrinted time.Time
			options := export.Options{Alerting: alerting, Datasources: datasources, Permissions: permissions, Progress: func(done, total int) {
				if done == total || time.Since(lastPrinted) > time.Second {
					lastPrinted = time.Now()
					command.PrintErrf("read %d of %d dashboards\n", done, total)
				}
			}}
			if options.InstanceSelector, err = parseInstanceSelector(selector); err != nil {
				return err
			}
			client, err := from.open(ctx)
			if err != nil {
				return err
			}
			defer client.Close()
			report, err := export.Run(ctx, client, args[0], options)
			if err != nil {
				return err
			}
			if report.Count(export.Exported) == 0 {
				command.PrintErrln("there is nothing to export, so nothing was written")
			}
			if err := format.print(command, report); err != nil {
				return err
			}
			return exitOneIf(command, report.Count(export.Failed) > 0)
		},
	}
	from.addFlags(command)
	format.addFlag(command)
	command.Flags().StringVar(&selector, "instance-selector", "", "labels of the Grafana resource to select, such as instance=main (default every one in the namespace)")
	command.Flags().BoolVar(&alerting, "alerting", false, "also export rule groups, contact points, the notification policy, mute timings and templates")
	command.Flags().BoolVar(&datasources, "datasources", false, "also export datasources, with their secrets as references to Secrets")
	command.Flags().BoolVar(&permissions, "permissions", false, "also export the permissions of each dashboard and folder")
	return command
}

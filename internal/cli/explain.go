package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/tools/explain"
)

func newExplain() *cobra.Command {
	var format reportFormat
	var kubeconfig kubeconfigFlags
	var all bool
	command := &cobra.Command{
		Use:   "explain [KIND/]NAME",
		Short: "Say why a resource is, or isn't, in Grafana",
		Long: `Say why a resource is, or isn't, in Grafana: every candidate ConfigMap, which won and why,
the state on each Grafana, and why the others were not selected.

A bare NAME is a dashboard, or else the only resource of that name. KIND is any name that
kubectl takes for one of Hashboard's kinds. For a set, the failures come first and the rest is
counted. For a configmap, secret or prometheusrule, it says what reads it and how that has gone.

It only reads the cluster, needs no rights outside the namespace, and never prints a Secret's
content. It exits with 0 whether or not the resource is ready.`,
		Example: `  hashboard explain shop -n team-a
  hashboard explain hbds/all --context production
  hashboard explain configmap/shop-dashboards -n team-a
  hashboard explain datasource/prometheus -o json`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			var request explain.Request
			if request.Kind, request.Name, err = kindAndName(args); err != nil {
				return err
			}
			config, namespace, err := kubeconfig.find()
			if err != nil {
				return err
			}
			request.Namespace = namespace
			report, err := explain.Explain(command.Context(), config, request)
			if err != nil {
				return err
			}
			report.Verbose = all
			return format.print(command, report)
		},
	}
	kubeconfig.add(command, "the resource's namespace")
	format.addFlag(command)
	command.Flags().BoolVar(&all, "all", false, "list every member and ConfigMap of a set")
	return command
}

// kindAndName takes NAME, KIND/NAME or KIND NAME, as kubectl does.
func kindAndName(args []string) (kind, name string, err error) {
	switch parts := strings.Split(strings.Join(args, "/"), "/"); {
	case len(parts) == 1 && parts[0] != "":
		return "", parts[0], nil
	case len(parts) == 2 && parts[0] != "" && parts[1] != "":
		return parts[0], parts[1], nil
	}
	return "", "", errors.New("name one resource, as NAME or KIND/NAME")
}

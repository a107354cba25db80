package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
)

func newRender(crds fs.FS) *cobra.Command {
	var apply applyOptions
	var only string
	command := &cobra.Command{
		Use:   "render FILE|FOLDER|-...",
		Short: "Print the JSON that Grafana would get",
		Long: `Print the JSON that Grafana would get, one dashboard after another, with no cluster.

` + buildHelp + `

Datasource inputs are filled from the manifests' datasources and, given its address,
from a live Grafana's. ` + credentialsHelp + `

Nothing that comes from a Secret is printed. A dashboard whose ConfigMap isn't among the
manifests is skipped, with a warning. If some dashboards can't be rendered, it prints the
others and exits with 2.`,
		Example: `  hashboard render overlays/prod | jq .title
  hashboard render manifests/ --only shop --url https://grafana.example.com
  hashboard render manifests/ --only datasource/prometheus
  hashboard render manifests/ --only alertrulegroup/`,
		Args: needsInput,
		RunE: func(command *cobra.Command, paths []string) error {
			cluster, err := apply.load(command, crds, paths)
			if err != nil {
				return err
			}
			kind, name := kinds.Dashboard.Name, only
			if typed, rest, hasKind := strings.Cut(only, "/"); hasKind {
				if kind, err = manifests.KindCalled(typed, cluster.Served); err != nil {
					return fmt.Errorf("--only: %w", err)
				}
				name = rest
			}
			// If no Grafana is chosen, the resources of all Grafanas are shown.
			chosen, chooseErr := apply.choose(cluster)
			noSuchGrafana := chooseErr != nil && !errors.Is(chooseErr, errWhichGrafana)
			if noSuchGrafana && cluster.Errors == 0 {
				return chooseErr
			}
			all, shown := resourcesFor(chosen, cluster), cluster.Resources
			if apply.grafana != "" {
				shown = all
			}
			shown = slices.DeleteFunc(slices.Clone(shown), func(r *manifests.Resource) bool { return !isNamed(r, kind, name) })
			datasources := slices.DeleteFunc(all, func(r *manifests.Resource) bool { return !r.ProvidesDatasource() })
			// What is wrong with one resource doesn't keep the others from being printed.
			renderErr := renderAll(command, cluster, slices.Concat(shown, datasources))
			if renderErr != nil && (len(shown) == 0 || noSuchGrafana) {
				return renderErr
			}
			if len(shown) == 0 && only != "" {
				return fmt.Errorf("the input has no %s; it has %s", only, namesOf(cluster.Resources))
			}

			var available []render.Datasource
			if slices.ContainsFunc(shown, func(r *manifests.Resource) bool { return adapter.HasInputs(r.Model) }) {
				if chooseErr != nil {
					return fmt.Errorf("inputs are filled for one Grafana, and %w", chooseErr)
				}
				if available, err = availableDatasources(command, apply.connection, datasources); err != nil {
					return err
				}
			}
			if renderErr != nil {
				shown = slices.DeleteFunc(shown, func(r *manifests.Resource) bool { return r.Model == nil && !r.MadeFromSecret() })
			}
			return cmp.Or(renderErr, printModels(command, shown, available, apply.address() != ""))
		},
	}
	apply.addFlags(command)
	command.Flags().StringVar(&only, "only", "", "one dashboard or set as NAME, a resource of any kind as KIND/NAME, or all of a kind as KIND/")
	return command
}

// isNamed reports whether --only selects r. A set's name selects each of its
// members, and an empty name selects every resource of the kind.
func isNamed(r *manifests.Resource, kind, name string) bool {
	isOfKind := kind == r.Kind.Name || r.Manifest != nil && kind == r.Manifest.GetKind()
	return isOfKind && (name == "" || name == r.Object.GetName() || r.Manifest != nil && name == r.Manifest.GetName())
}

func namesOf(resources []*manifests.Resource) string {
	if len(resources) == 0 {
		return "no resources"
	}
	var names []string
	for _, r := range resources {
		names = append(names, r.Kind.Name+"/"+r.Object.GetName())
	}
	return fault.List(names)
}

func availableDatasources(command *cobra.Command, to connection, declared []*manifests.Resource) (_ []render.Datasource, err error) {
	var client *grafana.Client
	if to.address() != "" {
		if client, err = to.open(command.Context()); err != nil {
			return nil, err
		}
		defer client.Close()
	}
	return preview.Datasources(command.Context(), client, declared)
}

// printModels prints the models that it can, and fails if an error left any out. live means that
// available includes a live Grafana's datasources, so an unbound input is an error.
func printModels(command *cobra.Command, resources []*manifests.Resource, available []render.Datasource, live bool) error {
	var out bytes.Buffer
	failed := 0
	for _, r := range resources {
		if r.Lacks != "" {
			continue // a finding has said so
		}
		if r.Model == nil || r.MadeFromSecret() {
			command.PrintErrf("warning: %s is left out, as it is made from a Secret\n", r.Label)
			continue
		}
		view, err := r.Model.Preview(available, adapter.Binding{})
		if fault.Reason(err) == api.ReasonDatasourceNotFound && !live {
			// A model that names its datasource in the spec has no such placeholders.
			if _, linked := r.Model.(adapter.Linked); !linked {
				command.PrintErrf("warning: %s: its inputs stay as ${NAME}, since the manifests' datasources don't fill them; give --url to use Grafana's\n", r.Label)
			}
		} else if err != nil {
			command.PrintErrf("error: %s: %v\n", r.Label, err)
			failed++
			continue
		}
		if err := json.Indent(&out, view.JSON, "", "  "); err != nil {
			return err
		}
		out.WriteByte('\n')
	}
	if len(resources) > 0 && allSkipped(resources) {
		return errors.New("nothing can be printed, as every resource is skipped; add their ConfigMaps to the input")
	}
	if out.Len() == 0 && failed == 0 {
		return errors.New("the input has no dashboard to print; --only KIND/NAME or KIND/ prints another kind")
	}
	if _, err := out.WriteTo(command.OutOrStdout()); err != nil || failed == 0 {
		return err
	}
	return fmt.Errorf("%d of %d could not be rendered", failed, len(resources))
}

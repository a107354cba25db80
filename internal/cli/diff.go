package cli

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
)

func newDiff(crds fs.FS) *cobra.Command {
	var apply applyOptions
	var format reportFormat
	command := &cobra.Command{
		Use:   "diff FILE|FOLDER|-...",
		Short: "Show what applying manifests would change in a live Grafana",
		Long: `Show what applying manifests would change in a live Grafana, by panel and by variable.
It only reads, and needs no cluster.

` + buildHelp + `
A resource whose ConfigMap isn't among the manifests is skipped, with a warning.

` + credentialsHelp + `

It exits with 0 if nothing would change, with 1 if something would, and with 2 if
the operator would refuse something or the comparison failed.`,
		Example: `  hashboard diff overlays/prod --url https://grafana.example.com
  helm template ./chart | hashboard diff - -n monitoring --grafana main -o json
  hashboard diff shop.json`,
		Args: needsInput,
		RunE: func(command *cobra.Command, paths []string) error {
			report, err := compareWithGrafana(command, &apply, crds, paths)
			if err != nil {
				return err
			}
			if err := format.print(command, report); err != nil {
				return err
			}
			if report.Count(preview.Refused) > 0 {
				return errors.New("the operator would refuse some of this")
			}
			return exitOneIf(command, report.Count(preview.Create, preview.Update, preview.Adopt) > 0)
		},
	}
	apply.addFlags(command)
	format.addFlag(command)
	return command
}

func compareWithGrafana(command *cobra.Command, apply *applyOptions, crds fs.FS, paths []string) (none preview.Report, err error) {
	cluster, err := apply.load(command, crds, paths)
	if err != nil {
		return none, err
	}
	chosen, err := apply.choose(cluster)
	if err != nil && cluster.Errors == 0 {
		return none, err
	}
	resources, owner := resourcesFor(chosen, cluster), ""
	if err := renderAll(command, cluster, resources); err != nil {
		return none, err
	}
	// Empty output from a failed build must not be reported as no change.
	if len(resources) == 0 {
		return none, errors.New("the input has nothing for this Grafana")
	}
	if allSkipped(resources) {
		return none, errors.New("nothing can be compared, as every resource is skipped; add their ConfigMaps to the input")
	}
	if chosen != nil {
		owner = chosen.OwnerID()
	} else if selectors := instanceSelectors(resources); len(selectors) > 1 {
		command.PrintErrf("warning: all is compared with this Grafana, though the resources select differently (%s); add its Grafana resource to the input\n", fault.List(selectors))
	}
	client, err := apply.open(command.Context())
	if err != nil {
		return none, err
	}
	defer client.Close()
	return preview.Compare(command.Context(), client, owner, cluster, resources)
}

// instanceSelectors returns the distinct instance selectors of the resources, apart from the empty one.
func instanceSelectors(resources []*manifests.Resource) []string {
	found := sets.New[string]()
	for _, r := range resources {
		found.Insert(metav1.FormatLabelSelector(r.Object.GetSyncSpec().InstanceSelector))
	}
	return sets.List(found.Delete(metav1.FormatLabelSelector(nil)))
}

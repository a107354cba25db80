package cli

import (
	"errors"
	"io"
	"io/fs"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
	"hashboard.dev/hashboard/internal/tools/review"
)

func newDiff(crds fs.FS) *cobra.Command {
	var input untrustedInput
	var base []string
	format := diffFormat("text")
	command := &cobra.Command{
		Use:   "diff FILE|FOLDER|-...",
		Short: "Show what applying manifests would change in Grafana",
		Long: `Show what applying manifests would change in Grafana, by panel and by variable.
It only reads, and needs no cluster.

It compares with a live Grafana or, given --base, with an earlier version of the manifests.
Only --base shows what is deleted. It needs no Grafana, and asks one only if --url is given too.

` + buildHelp + `
A resource whose ConfigMap isn't among the manifests is skipped, with a warning.

` + credentialsHelp + `

It exits with 0 if nothing would change, with 1 if something would, and with 2 if
the operator would refuse something or the comparison failed.`,
		Example: `  hashboard diff overlays/prod --url https://grafana.example.com
  hashboard diff overlays/prod --base ../main/overlays/prod -o html > diff.html
  helm template ./chart | hashboard diff - -n monitoring --grafana main -o json
  hashboard diff shop.json`,
		Args: needsInput,
		RunE: withPrintableErrors(func(command *cobra.Command, paths []string) (err error) {
			var report preview.Report
			if len(base) > 0 {
				report, err = compareWithBase(command, &input, crds, base, paths)
			} else {
				report, err = compareWithGrafana(command, &input.applyOptions, crds, paths)
			}
			if err != nil {
				return err
			}
			if err := format.print(command, report); err != nil {
				return err
			}
			if report.Count(preview.Refused) > 0 {
				return errors.New("the operator would refuse some of this")
			}
			return exitOneIf(command, report.HasChanges())
		}),
	}
	input.addFlags(command)
	input.addRemoteFlag(command)
	command.Flags().StringArrayVar(&base, "base", nil, "a file or folder with the manifests before the change; repeat it for several")
	command.Flags().VarP(&format, "output", "o", diffFormats)
	return command
}

// diffFormat is the value of diff's --output.
type diffFormat string

const diffFormats = "text, json, markdown, github or html"

var reviewFormats = map[diffFormat]func(io.Writer, preview.Report) error{"markdown": review.Markdown, "github": review.Annotations, "html": review.Page}

func (f *diffFormat) String() string { return string(*f) }
func (*diffFormat) Type() string     { return "string" }

func (f *diffFormat) Set(value string) error {
	if *f = diffFormat(value); reviewFormats[*f] == nil && new(reportFormat).Set(value) != nil {
		return errors.New("it must be " + diffFormats)
	}
	return nil
}

func (f *diffFormat) print(command *cobra.Command, report preview.Report) error {
	if write := reviewFormats[*f]; write != nil {
		return write(command.OutOrStdout(), report)
	}
	return (*reportFormat)(f).print(command, report)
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
	resources := resourcesFor(chosen, cluster)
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
	if selectors := instanceSelectors(resources); chosen == nil && len(selectors) > 1 {
		command.PrintErrf("warning: all is compared with this Grafana, though the resources select differently (%s); add its Grafana resource to the input\n", fault.List(selectors))
	}
	client, err := apply.open(command.Context())
	if err != nil {
		return none, err
	}
	defer client.Close()
	return preview.Compare(command.Context(), client, chosen, cluster, resources, nil)
}

// instanceSelectors returns the distinct instance selectors of the resources, apart from the empty one.
func instanceSelectors(resources []*manifests.Resource) []string {
	found := sets.New[string]()
	for _, r := range resources {
		found.Insert(metav1.FormatLabelSelector(r.Object.GetSyncSpec().InstanceSelector))
	}
	return sets.List(found.Delete(metav1.FormatLabelSelector(nil)))
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/tools/kustomization"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/pull"
)

type pullOptions struct {
	applyOptions
	pull.Options
	additions pull.Additions
}

func newPull(crds fs.FS) *cobra.Command {
	var options pullOptions
	var format reportFormat
	command := &cobra.Command{
		Use:   "pull DIR [NAME]",
		Short: "Write what was edited in Grafana back into a kustomization's files",
		Long: `Write what was edited in Grafana back into the source files of the kustomization in DIR,
for dashboards, library panels and rule groups. NAME chooses one resource or set, as NAME or
KIND/NAME. --uid and --folder instead add dashboards that were made in Grafana. Grafana is
only read, and no cluster is needed.

` + credentialsHelp + `

It exits with 1 if an edit, or a part of one, could not be written, and with 2 on an error.`,
		Example: `  hashboard pull dashboards -n monitoring --url https://grafana.example.com
  hashboard pull dashboards shop --reverted --dry-run
  hashboard pull dashboards --uid cdx4k2p9 --folder Team/Shop`,
		RunE: func(command *cobra.Command, args []string) error {
			if err := options.check(args); err != nil {
				return err
			}
			report, err := options.run(command, crds, args[0], strings.Join(args[1:], ""))
			if err != nil {
				return err
			}
			if err := format.print(command, report); err != nil {
				return err
			}
			if len(report.Objects) == 0 && !options.Reverted && !options.adds() {
				command.PrintErrln("Grafana has no edit that the files lack; one that has been reverted needs --reverted")
			}
			return exitOneIf(command, report.Incomplete())
		},
	}
	options.addFlags(command)
	format.addFlag(command)
	flags := command.Flags()
	flags.BoolVar(&options.DryRun, "dry-run", false, "show the change to each file, and write nothing")
	flags.BoolVar(&options.Reverted, "reverted", false, "pull each dashboard's latest reverted edit from Grafana's history")
	flags.Int64Var(&options.Version, "at", 0, "with --reverted and NAME, the version to pull in place of the latest")
	flags.BoolVar(&options.Overwrite, "overwrite", false, "take Grafana's side in a conflict, and where there is no saved version to merge from")
	flags.BoolVar(&options.Patches, "patches", false, "print the edit as patches and write nothing, for files that another tool generates")
	flags.BoolVar(&options.Verbatim, "verbatim", false, "also pull what the browser changes by itself, such as defaults and pluginVersion")
	flags.StringSliceVar(&options.additions.UIDs, "uid", nil, "add the dashboard with this uid to the kustomization")
	flags.StringArrayVar(&options.additions.Folders, "folder", nil, "add the dashboards in and below this folder, given as a path or a uid")
	return command
}

func (o *pullOptions) adds() bool { return len(o.additions.UIDs)+len(o.additions.Folders) > 0 }

func (o *pullOptions) check(args []string) error {
	switch {
	case len(args) == 0 || len(args) > 2:
		return errors.New("name a kustomization's folder, and at most one resource in it")
	case kustomization.FileIn(args[0]) == "":
		return fmt.Errorf("%s has no kustomization.yaml; name the folder that you apply", args[0])
	case o.adds() && (len(args) > 1 || o.Reverted || o.Patches || o.Overwrite || o.Verbatim):
		return errors.New("--uid and --folder only add dashboards; pull edits in another run")
	case slices.Contains(o.additions.Folders, ""):
		return errors.New("--folder is empty; the top level is General")
	case o.Version != 0 && (!o.Reverted || len(args) == 1):
		return errors.New("--at needs --reverted and the name of a dashboard")
	}
	return nil
}

func (o *pullOptions) run(command *cobra.Command, crds fs.FS, dir, name string) (none pull.Report, err error) {
	ctx, stop := untilSignalled(command)
	defer stop()
	cluster, err := o.load(command, crds, []string{dir})
	if err != nil {
		return none, err
	}
	chosen, err := o.choose(cluster)
	if err != nil && cluster.Errors == 0 {
		return none, err
	} else if chosen != nil {
		o.Owner = chosen.OwnerID()
	}
	declared := resourcesFor(chosen, cluster)
	resources := declared
	if !o.adds() {
		if resources, err = o.selectResources(declared, cluster, name); err != nil && cluster.Errors == 0 {
			return none, err
		}
	}
	datasources := slices.DeleteFunc(slices.Clone(declared), func(r *manifests.Resource) bool { return !r.ProvidesDatasource() })
	if err := renderAll(command, cluster, slices.Concat(resources, datasources)); err != nil {
		return none, err
	}
	client, err := o.open(ctx)
	if err != nil {
		return none, err
	}
	defer client.Close()
	if o.additions.DryRun = o.DryRun; o.adds() {
		return pull.Add(ctx, client, dir, declared, o.additions)
	}
	return pull.Run(ctx, client, cluster, resources, declared, o.Options)
}

// selectResources returns the resources that a name means, or all that can be pulled if it is "".
func (o *pullOptions) selectResources(declared []*manifests.Resource, cluster *manifests.Cluster, typed string) (selected []*manifests.Resource, err error) {
	kind, name, hasKind := strings.Cut(typed, "/")
	if !hasKind {
		kind, name = "", typed
	} else if kind, err = manifests.KindCalled(kind, cluster.Served); err != nil {
		return nil, err
	}
	pullable := slices.DeleteFunc(slices.Clone(declared), func(r *manifests.Resource) bool { return r.Kind.Puller == nil || r.Manifest == nil })
	selected = slices.DeleteFunc(slices.Clone(pullable), func(r *manifests.Resource) bool {
		return !isNamed(r, cmp.Or(kind, r.Kind.Name), name)
	})
	// A kind without a history is refused only if nothing else is meant.
	hasNoHistory := func(r *manifests.Resource) bool {
		_, ok := r.Kind.Remote.(adapter.Historian)
		return !ok
	}
	if withHistory := slices.DeleteFunc(slices.Clone(selected), hasNoHistory); o.Reverted && len(withHistory) > 0 {
		selected = withHistory
	}
	switch {
	case len(pullable) == 0:
		return nil, errors.New("the kustomization has no dashboard, library panel or rule group for this Grafana; --uid or --folder adds dashboards")
	case len(selected) == 0:
		return nil, fmt.Errorf("the kustomization has no %s to pull; it has %s", typed, namesOf(pullable))
	}
	return selected, nil
}

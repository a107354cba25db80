package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"hashboard.dev/hashboard/internal/tools/kustomization"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/wait"
)

// progressInterval is the least time between two lines that say what wait is waiting for.
const progressInterval = 10 * time.Second

func newWait(crds fs.FS) *cobra.Command {
	var format reportFormat
	var kubeconfig kubeconfigFlags
	var request wait.Request
	var all bool
	var restrictor kustomization.LoadRestrictor
	command := &cobra.Command{
		Use:   "wait FILE|FOLDER|-|[KIND/]NAME...",
		Short: "Wait until Grafana holds what manifests render to",
		Long: `Wait until every Grafana holds what the manifests render to or, for resources given by name,
what their sources in the cluster render to. Unlike kubectl wait, it doesn't take the
status of the previous release for that of this one.

` + buildHelp + `

An argument is a name if there is no such file or folder. Names are as for explain.
It only reads, talks only to Kubernetes, and never prints a Secret's content.

It exits with 0 once everything is ready, with 1 if something fails or the time runs out,
and with 2 if it couldn't check.`,
		Example: `  hashboard wait overlays/prod -n monitoring
  hashboard wait shop hbds/all datasource/prometheus --timeout 2m
  hashboard wait --all -n team-a -o json`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 && !all {
				return errors.New("name files, folders or resources, or give - for standard input, or --all")
			} else if request.Timeout < 0 {
				return errors.New("--timeout can't be negative")
			}
			config, namespace, err := kubeconfig.find()
			if err != nil {
				return err
			}
			paths, names := splitPathsAndNames(args)
			if request.Manifests, err = parseManifests(command, crds, paths, namespace, restrictor.Apply); err != nil {
				return err
			}
			if request.Names, err = parseNames(names, namespace, request.Manifests.Served); err != nil {
				return err
			}
			if all {
				request.AllIn = namespace
			}
			var printed time.Time
			request.OnWaiting = func(report wait.Report) {
				if time.Since(printed) >= progressInterval {
					waiting := report.In(wait.Waiting)
					command.PrintErrf("%d of %d left; %s\n", len(waiting), len(report.Objects), waiting[0])
					printed = time.Now()
				}
			}

			report, err := wait.Wait(command.Context(), config, request)
			if err != nil {
				return err
			}
			if err := format.print(command, report); err != nil {
				return err
			}
			return exitOneIf(command, !report.Succeeded())
		},
	}
	command.Flags().BoolVar(&all, "all", false, "wait for all of Hashboard's resources in the namespace")
	command.Flags().DurationVar(&request.Timeout, "timeout", 5*time.Minute, "how long to wait; 0 checks once")
	kubeconfig.add(command, "the namespace of names, and of manifests that name none")
	addLoadRestrictorFlag(command, &restrictor)
	format.addFlag(command)
	return command
}

// splitPathsAndNames takes an argument with a manifest's extension for a path even if it doesn't exist, so that a typo is reported at once.
func splitPathsAndNames(args []string) (paths, names []string) {
	for _, arg := range args {
		if _, err := os.Stat(arg); err == nil || arg == "-" || slices.Contains(inputExtensions, strings.ToLower(filepath.Ext(arg))) {
			paths = append(paths, arg)
		} else {
			names = append(names, arg)
		}
	}
	return paths, names
}

// parseManifests prints what is wrong with the manifests, and fails if any of it is an error.
func parseManifests(command *cobra.Command, crds fs.FS, paths []string, namespace string, options ...kustomization.Option) (*manifests.Cluster, error) {
	files, err := readOrBuild(paths, command.InOrStdin(), options...)
	if err != nil {
		return nil, err
	}
	parsed, err := manifests.Parse(command.Context(), crds, files, manifests.Options{Namespace: namespace})
	if err != nil {
		return nil, err
	}
	for _, finding := range parsed.Findings {
		command.PrintErrln(finding)
	}
	switch {
	case parsed.Errors > 0:
		return nil, errors.New("the input has errors")
	case len(parsed.Resources) > 0:
		return nil, fmt.Errorf("%s is not a manifest; give what you apply, such as a kustomization's folder", parsed.Resources[0].Label)
	}
	return parsed, nil
}

// parseNames takes any number of NAME and KIND/NAME, or one KIND followed by names, as kubectl does.
func parseNames(args []string, namespace string, served []metav1.APIResource) (ids []manifests.Identity, _ error) {
	commonKind := ""
	if len(args) > 1 {
		if kind, err := manifests.KindCalled(args[0], served); err == nil {
			commonKind, args = kind, args[1:]
		}
	}
	for _, arg := range args {
		typed, name, err := kindAndName([]string{arg})
		if err != nil || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("%q is no file or folder, and no NAME or KIND/NAME", arg)
		}
		id := manifests.Identity{Kind: commonKind, Namespace: namespace, Name: name}
		if typed != "" {
			if id.Kind, err = manifests.KindCalled(typed, served); err != nil {
				return nil, fmt.Errorf("%s is no file or folder, and %w", arg, err)
			}
		}
		ids = append(ids, id)
	}
	return ids, nil
}

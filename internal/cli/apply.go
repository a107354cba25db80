package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/tools/kustomization"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// applyOptions are the flags by which render and diff learn how the manifests would be applied.
type applyOptions struct {
	connection
	namespace, grafana string
	downloads          download.Options
	restrictor         kustomization.LoadRestrictor
}

func (a *applyOptions) addFlags(command *cobra.Command) {
	a.connection.addFlags(command)
	flags := command.Flags()
	addNamespaceFlag(command, &a.namespace, "default")
	flags.StringVar(&a.grafana, "grafana", "", "which of the manifests' Grafana resources is meant, as name or namespace/name")
	addDownloadFlags(command, &a.downloads)
	addLoadRestrictorFlag(command, &a.restrictor)
}

// addDownloadFlags gives the operator and the commands that download the same flags.
func addDownloadFlags(command *cobra.Command, options *download.Options) {
	flags := command.Flags()
	flags.StringSliceVar(&options.Allow, "allow-download-from", nil, "private addresses that content may be downloaded from: CIDRs, IPs, host names or *.suffixes")
	flags.StringVar(&options.CAFile, "download-ca-file", "", "PEM file of certificate authorities that downloads trust beside the system's")
	flags.StringVar(&options.GrafanaComURL, "grafana-com-url", "https://grafana.com", "where grafanaCom dashboards come from, for a mirror")
}

func (a *applyOptions) load(command *cobra.Command, crds fs.FS, paths []string) (*manifests.Cluster, error) {
	files, err := readOrBuild(paths, command.InOrStdin(), a.restrictor.Apply)
	if err != nil {
		return nil, err
	}
	downloader, err := download.New(a.downloads)
	if err != nil {
		return nil, err
	}
	return manifests.Load(command.Context(), crds, files, manifests.Options{Namespace: a.namespace, Downloader: downloader, SkipMissing: true})
}

var errWhichGrafana = errors.New("choose one with --grafana")

// choose returns the Grafana resource that the flags mean, or nil if the manifests
// have none. Unless --org is set, it uses that Grafana's organisation.
func (a *applyOptions) choose(cluster *manifests.Cluster) (*manifests.Grafana, error) {
	var names []string
	var matching []manifests.Grafana
	for _, g := range cluster.Grafanas {
		names = append(names, g.Key())
		hasAddress := g.Spec.External != nil && strings.TrimRight(g.Spec.External.URL, "/") == a.address()
		if a.grafana == g.Name || a.grafana == g.Key() || a.grafana == "" && (hasAddress || len(cluster.Grafanas) == 1) {
			matching = append(matching, g)
		}
	}
	switch {
	case len(names) == 0 && a.grafana == "":
		return nil, nil
	case len(names) == 0:
		return nil, fmt.Errorf("--grafana is %s, and the manifests have no Grafana resource; add its manifest to the input", a.grafana)
	case len(matching) == 0 && a.grafana != "":
		return nil, fmt.Errorf("the manifests have no Grafana %s, only %s", a.grafana, strings.Join(names, ", "))
	case len(matching) != 1:
		return nil, fmt.Errorf("the manifests have the Grafanas %s; %w", strings.Join(names, ", "), errWhichGrafana)
	}
	if client := matching[0].Spec.Client; a.org == 0 && client != nil {
		a.org = client.OrgID
	}
	return &matching[0], nil
}

// resourcesFor returns the resources that go to a Grafana, or all resources if g is nil.
func resourcesFor(g *manifests.Grafana, cluster *manifests.Cluster) []*manifests.Resource {
	return slices.DeleteFunc(slices.Clone(cluster.Resources), func(r *manifests.Resource) bool {
		return g != nil && r.Manifest != nil && !slices.Contains(r.Grafanas, g.Key())
	})
}

// allSkipped reports whether every resource lacks something other than a Secret. That is more likely a wrong input than a clean result.
func allSkipped(resources []*manifests.Resource) bool {
	return !slices.ContainsFunc(resources, func(r *manifests.Resource) bool { return r.Lacks == "" })
}

// renderAll prints what is wrong with the manifests, and fails if any of it is an error.
func renderAll(command *cobra.Command, cluster *manifests.Cluster, resources []*manifests.Resource) error {
	cluster.Render(command.Context(), func(r *manifests.Resource) bool { return slices.Contains(resources, r) })
	for _, finding := range cluster.Findings {
		command.PrintErrln(finding)
	}
	if cluster.Errors > 0 {
		return errors.New("the input has errors")
	}
	return nil
}

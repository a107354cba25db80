// Package preview says what applying manifests would do, by comparing them with one Grafana or with an earlier version of
// themselves, the base. It only reads.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const workers = 8

type preview struct {
	cluster   *manifests.Cluster
	resources []*manifests.Resource
	// wasSecret reports that the base made a resource's object from a Secret, so that Grafana's content must not be shown.
	wasSecret func(*manifests.Resource) bool
	// session has no owner if the Grafana resource isn't among the manifests.
	session *adapter.Session
	applied adapter.Applied
	// folders has the GrafanaFolders' folders, by their adapter.FolderNamed and adapter.FolderWithUID keys.
	// It needs no lock, because all folders are compared before the workers start.
	folders map[string]*knownFolder
}

// Compare compares these resources of a rendered cluster with Grafana. If its resource, chosen,
// is nil, the marks of any owner count as the manifests' own. If change is not nil, its removals are added.
func Compare(ctx context.Context, client *grafana.Client, chosen *manifests.Grafana, cluster *manifests.Cluster, resources []*manifests.Resource, change *Change) (Report, error) {
	owner := ""
	if chosen != nil {
		owner = chosen.OwnerID()
	}
	p := &preview{cluster: cluster, resources: resources, session: adapter.NewSession(client, owner, folders.NewTree(client, owner, 0))}
	if chosen != nil {
		p.session.GrafanaResource = func() (*api.Grafana, error) { return chosen.Grafana, nil }
	}
	p.wasSecret = func(r *manifests.Resource) bool { return change != nil && change.wasSecret(r) }
	p.session.Cluster = cluster.View()
	p.session.WillExist = func(key string) bool {
		return slices.ContainsFunc(resources, func(r *manifests.Resource) bool { return slices.Contains(r.Provides, key) })
	}
	p.folders = map[string]*knownFolder{}
	p.applied.Datasources = sync.OnceValues(func() ([]render.Datasource, error) { return Datasources(ctx, client, resources) })
	depths := map[*manifests.Resource]int{}
	for _, r := range resources {
		depths[r] = p.depth(r)
		if provider, ok := r.Model.(adapter.PanelProvider); ok {
			p.applied.LibraryPanelUIDs = append(p.applied.LibraryPanelUIDs, provider.LibraryPanelUIDs()...)
		}
	}

	resources = slices.Clone(resources)
	slices.SortStableFunc(resources, func(a, b *manifests.Resource) int {
		return cmp.Or(cmp.Compare(a.Kind.Depth(kinds.All), b.Kind.Depth(kinds.All)), cmp.Compare(depths[a], depths[b]))
	})
	objects := make([]Object, len(resources))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, r := range resources {
		compare := func() (err error) {
			if objects[i], err = p.compare(groupCtx, r); err != nil {
				return fmt.Errorf("%s: %w", r.Label, err)
			}
			return nil
		}
		// Kinds that come first are compared one at a time, because any later resource may go into one of their folders.
		if len(r.Kind.After) > 0 {
			group.Go(compare)
		} else if err := compare(); err != nil {
			return Report{}, cmp.Or(group.Wait(), err)
		}
	}
	err := group.Wait()
	listed := append([]Object{}, slices.DeleteFunc(objects, func(o Object) bool { return o.Action == "" })...)
	report := Report{Objects: listed, Unchanged: len(resources) - len(listed)}
	if change != nil {
		report.Objects, report.Warning, report.HasBase = append(change.removals(), listed...), change.warning(), true
	}
	return report, err
}

// depth counts the GrafanaFolders above a folder. It is 0 for a folder in a cycle, and for any other resource.
func (p *preview) depth(r *manifests.Resource) (depth int) {
	// Only the resources that go to this Grafana were rendered.
	rendered := func(folder *manifests.Resource) bool { return folder.Model != nil }
	if !r.IsFolder() || p.cluster.CheckCycle(r, rendered) != nil {
		return 0
	}
	for _, parent := range p.cluster.Parents(r) {
		if rendered(parent) {
			depth = max(depth, p.depth(parent)+1)
		}
	}
	return depth
}

// Datasources returns the datasources that Grafana will have once the resources are
// applied. If client is nil, it returns only the resources' own.
func Datasources(ctx context.Context, client *grafana.Client, resources []*manifests.Resource) (all []render.Datasource, err error) {
	if client != nil {
		listed, err := client.Datasources(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing datasources: %w", err)
		}
		for _, item := range listed {
			all = append(all, render.Datasource{UID: item.UID, Name: item.Name, Type: item.Type, IsDefault: item.IsDefault})
		}
	}
	var declared []render.Datasource
	for _, r := range resources {
		if provider, ok := r.Model.(adapter.DatasourceProvider); ok && !r.Object.GetSyncSpec().Suspend {
			declared = append(declared, provider.Datasource())
		}
	}
	// If several resources set isDefault, the datasource that is the default now stays the default.
	newDefault := ""
	for _, d := range declared {
		isNow := slices.ContainsFunc(all, func(live render.Datasource) bool { return live.UID == d.UID && live.IsDefault })
		if d.IsDefault && (newDefault == "" || isNow) {
			newDefault = d.UID
		}
		all = append(slices.DeleteFunc(all, func(live render.Datasource) bool { return live.UID == d.UID }), d)
	}
	for i := range all {
		all[i].IsDefault = all[i].IsDefault && (newDefault == "" || all[i].UID == newDefault)
	}
	return all, nil
}

// Package preview says what applying manifests would do to one Grafana. It only reads.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/changes"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// What would happen to an object.
const (
	Create  = "create"
	Update  = "update"
	Adopt   = "adopt"
	Refused = "refused"
	Skipped = "skipped"
)

// Object is a resource that would change something, or that can't be said not to.
type Object struct {
	manifests.Identity
	// File is the path of a bare dashboard, which has no namespace or name.
	File   string `json:"file,omitempty"`
	UID    string `json:"uid,omitempty"`
	Title  string `json:"title,omitempty"`
	Action string `json:"action"`
	// Reason is the condition reason of a refusal.
	Reason  string           `json:"reason,omitempty"`
	Message string           `json:"message,omitempty"`
	Changes []changes.Change `json:"changes"`
}

// Report is the outcome of a comparison.
type Report struct {
	Objects   []Object `json:"objects"`
	Unchanged int      `json:"unchanged"`
}

// Count returns how many objects have one of these actions.
func (r Report) Count(actions ...string) (count int) {
	for _, object := range r.Objects {
		if slices.Contains(actions, object.Action) {
			count++
		}
	}
	return count
}

const workers = 8

type preview struct {
	cluster *manifests.Cluster
	// session has no owner if the Grafana resource isn't among the manifests.
	session *adapter.Session
	applied adapter.Applied
	places  places
}

// Compare looks at these resources of a rendered cluster. With owner empty, any Hashboard's work counts as the manifests' own.
func Compare(ctx context.Context, client *grafana.Client, owner string, cluster *manifests.Cluster, resources []*manifests.Resource) (Report, error) {
	p := &preview{cluster: cluster, session: adapter.NewSession(client, owner, folders.NewTree(client, owner, 0))}
	p.places = places{grafana: client, uids: map[string]string{}, known: map[string]*knownFolder{}}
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
		look := func() (err error) {
			if objects[i], err = p.look(groupCtx, r); err != nil {
				return fmt.Errorf("%s: %w", r.Label, err)
			}
			return nil
		}
		// Folders go one by one, as whatever follows may go into them.
		if len(r.Kind.After) > 0 {
			group.Go(look)
		} else if err := look(); err != nil {
			return Report{}, cmp.Or(group.Wait(), err)
		}
	}
	err := group.Wait()
	listed := append([]Object{}, slices.DeleteFunc(objects, func(o Object) bool { return o.Action == "" })...)
	return Report{Objects: listed, Unchanged: len(resources) - len(listed)}, err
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

// Datasources returns those that Grafana will have once the resources are applied. With client nil, it has no others.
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
	// Of several that ask to be the default, the one that is stays so.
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

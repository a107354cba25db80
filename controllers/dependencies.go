package controllers

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/ownership"
)

// folderOn returns the resource's folder on one Grafana, following a reference to a GrafanaFolder.
func (p *pass) folderOn(ctx context.Context, grafana string) (folders.Ref, error) {
	name := p.declaration.FolderRef
	if name == "" {
		return p.declaration.Folder, nil
	}
	var folder api.GrafanaFolder
	if p.cache.Get(ctx, types.NamespacedName{Namespace: p.name.Namespace, Name: name}, &folder) != nil || terminating(&folder) {
		return folders.Ref{}, fault.New(api.ReasonFolderNotFound, "no GrafanaFolder named %s", name)
	}
	for _, claim := range ownership.ClaimsOf(&folder) {
		if record := recordAt(&folder, claim.Target); claim.Grafana == grafana && claim.Leaving == nil && record.URL != "" {
			return folders.Ref{UID: record.UID}, nil
		}
	}
	return folders.Ref{}, fault.New(api.ReasonFolderNotFound, "GrafanaFolder %s is not on this Grafana yet; see its status", name)
}

// findCycle reports a folder that is its own ancestor. Folders of other namespaces
// don't count, or one tenant could stop another's by declaring its parent's uid.
func (p *pass) findCycle(ctx context.Context) error {
	if len(p.kind.After) > 0 {
		return nil
	}
	parentsOf := func(child api.Resource) (parents []api.Resource) {
		declaration := p.kind.Declare(child)
		for _, parent := range p.lookUp(ctx, byProvision, declaration.Needs(p.name.Namespace)...) {
			// A uid may stand for another resource on each Grafana.
			if parent.GetNamespace() == p.name.Namespace && !terminating(parent) && (declaration.FolderRef != "" || p.sharesAGrafanaWith(ctx, parent)) {
				parents = append(parents, parent)
			}
		}
		return parents
	}
	if cycle := folders.Cycle(p.resource, parentsOf, api.Resource.GetName); cycle != "" {
		p.dueAt(p.now.Add(maxRetry)) // the edit that ends it wakes only that folder's children
		return fault.New(api.ReasonCycle, "%s", cycle)
	}
	return nil
}

// sharesAGrafanaWith is also true if that can't be found out.
func (p *pass) sharesAGrafanaWith(ctx context.Context, other api.Resource) bool {
	theirs, err := p.targetsOf(ctx, other)
	return err != nil || sets.New(theirs.Names...).HasAny(p.targets.Names...)
}

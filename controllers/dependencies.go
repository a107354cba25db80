package controllers

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds"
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
		if record := recordAt(&folder, claim.Place); claim.Grafana == grafana && claim.Leaving == nil && record.URL != "" {
			return folders.Ref{UID: record.UID}, nil
		}
	}
	return folders.Ref{}, fault.New(api.ReasonFolderNotFound, "GrafanaFolder %s is not on this Grafana yet; see its status", name)
}

// findCycle reports a resource that needs itself, through others of its kind and namespace.
func (p *pass) findCycle(ctx context.Context) error {
	if p.kind.Stage != kinds.Foundation {
		return nil
	}
	seen := sets.New[string]()
	var walk func(api.Resource, []string) []string
	walk = func(from api.Resource, path []string) []string {
		for _, needed := range p.lookUp(ctx, byProvision, p.kind.Declare(from).Needs(from.GetNamespace())...) {
			name := needed.GetName()
			if needed.GetNamespace() != p.name.Namespace || terminating(needed) || seen.Has(name) {
				continue
			}
			seen.Insert(name)
			if name == p.name.Name {
				return append(path, name)
			}
			if cycle := walk(needed, append(slices.Clone(path), name)); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	if cycle := walk(p.resource, []string{p.name.Name}); cycle != nil {
		p.dueAt(p.now.Add(maxRetry)) // the edit that ends it wakes only that folder's children
		return fault.New(api.ReasonCycle, "the parents form a cycle: %s", strings.Join(cycle, " → "))
	}
	return nil
}

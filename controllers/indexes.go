package controllers

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
)

// The indexes by which an event finds the resources that it concerns.
const (
	bySource    = "source"
	byClaim     = "claim"
	byNeed      = "need"
	byProvision = "provision"
	byFolder    = "folder"
	byDeletion  = "deletion"
	byGrafana   = "grafana"
	byRemoval   = "removal"
)

func (r *resourceReconciler) indexes() map[string]func(api.Resource) []string {
	return map[string]func(api.Resource) []string{
		bySource:   r.sourceKeys,
		byClaim:    claimKeys,
		byDeletion: deletionKeys,
		byRemoval:  removalKeys,
		byGrafana: func(resource api.Resource) (keys []string) {
			for _, claim := range ownership.ClaimsOf(resource) {
				keys = append(keys, claim.Grafana)
			}
			return keys
		},
		byNeed: func(resource api.Resource) []string {
			return append(r.kind.Declare(resource).Needs(resource.GetNamespace()), adapter.NeedsInStatus(resource.GetSyncStatus())...)
		},
		byProvision: func(resource api.Resource) []string { return r.kind.Declare(resource).Provides },
		byFolder: func(resource api.Resource) (keys []string) {
			for _, place := range foldersOf(resource) {
				keys = append(keys, folderKey(place))
			}
			return keys
		},
	}
}

func (r *resourceReconciler) sourceKeys(resource api.Resource) (keys []string) {
	for _, ref := range r.kind.Declare(resource).Refs() {
		keys = append(keys, r.sourceIndex.Filing(ref)...)
	}
	for _, from := range servedFrom(resource) {
		keys = append(keys, r.sourceIndex.FilingName(from.Kind, from.Namespace, from.Name))
	}
	return keys
}

// servedFrom lists all that went into the content that Grafana last accepted, with namespaces filled in.
func servedFrom(resource api.Resource) []api.SourceStatus {
	status := resource.GetSyncStatus()
	if status.Source == nil {
		return nil
	}
	all := append([]api.SourceStatus{*status.Source}, status.Layers...)
	for i := range all {
		all[i].Namespace = cmp.Or(all[i].Namespace, resource.GetNamespace())
	}
	return all
}

// claimKeys includes the uids of objects that stand in for the claimed ones, and of those whose titles are waited for.
func claimKeys(resource api.Resource) (keys []string) {
	for _, claim := range ownership.ClaimsOf(resource) {
		record := recordAt(resource, claim.Target)
		if keys = append(keys, claim.UID, record.UID); record.TitleHeldBy != "" {
			keys = append(keys, record.TitleHeldBy)
		}
	}
	return slices.Compact(keys)
}

// deletionKeys lists the Grafanas that a terminating resource has yet to leave.
func deletionKeys(resource api.Resource) (keys []string) {
	if terminating(resource) {
		for _, claim := range ownership.ClaimsOf(resource) {
			keys = append(keys, claim.Grafana)
		}
	}
	return keys
}

// removalKeys lists the Grafanas from which a resource has something to remove, for any cause.
func removalKeys(resource api.Resource) (keys []string) {
	for _, claim := range ownership.ClaimsOf(resource) {
		if claim.Leaving != nil {
			keys = append(keys, claim.Grafana)
		}
	}
	return keys
}

// foldersOf returns the folders that a resource is in, is trying to enter, or uses in place of one of its own.
func foldersOf(resource api.Resource) (places []ownership.Target) {
	for _, record := range resource.GetSyncStatus().Instances {
		for _, uid := range []string{record.FolderUID, record.PendingFolderUID} {
			if uid != "" {
				places = append(places, ownership.Target{Grafana: record.Name, UID: uid})
			}
		}
		if record.DeclaredUID != "" {
			places = append(places, ownership.Target{Grafana: record.Name, UID: record.UID})
		}
	}
	return places
}

func folderKey(place ownership.Target) string { return place.Grafana + "/" + place.UID }

// inFolder returns the resources of every kind that need a folder.
func (o *operator) inFolder(ctx context.Context, grafana, uid string) (inside []api.Resource) {
	for _, r := range o.resources {
		inside = append(inside, r.lookUp(ctx, byFolder, folderKey(ownership.Target{Grafana: grafana, UID: uid}))...)
	}
	return inside
}

// lookUp returns the resources filed under any of the keys. They share memory with the cache and must not be changed.
func (r *resourceReconciler) lookUp(ctx context.Context, index string, keys ...string) (found []api.Resource) {
	seen := map[types.UID]bool{}
	for _, key := range keys {
		for _, resource := range r.list(ctx, client.MatchingFields{index: key}) {
			if !seen[resource.GetUID()] {
				seen[resource.GetUID()], found = true, append(found, resource)
			}
		}
	}
	return found
}

func (r *resourceReconciler) list(ctx context.Context, options ...client.ListOption) (resources []api.Resource) {
	list := r.kind.NewList()
	err := r.cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			resources = append(resources, item.(api.Resource))
			return nil
		})
	}
	// A running cache fails only for an index that doesn't exist.
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list from the cache", "kind", r.kind.Name)
	}
	return resources
}

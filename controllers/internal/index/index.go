// Package index finds resources in the cache by what they refer to or claim, so that an
// event costs nothing for the resources that it does not concern.
//
// The resources that it returns share memory with the cache and must not be changed.
package index

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/source"
)

// The names of the cache's field indexes.
const (
	bySource   = "source"
	byUID      = "uid"
	byNeed     = "need"
	byUse      = "use"
	byParent   = "parent"
	byProvided = "provided"
	byFolder   = "folder"
	byGrafana  = "grafana"
	byRemoval  = "removal"
	byDeletion = "deletion"
)

// Kind is a kind together with its cached resources.
type Kind struct {
	adapter.Kind
	// Depth is the length of the longest chain of kinds that this one refers to.
	Depth int

	cache   cache.Cache
	sources *source.Index
}

// Kinds has every kind, each one later than the kinds that it may refer to.
type Kinds []Kind

// New adds the indexes of all kinds to the cache.
func New(ctx context.Context, informers cache.Cache, all []adapter.Kind) (kinds Kinds, _ error) {
	for _, adapted := range all {
		k := Kind{adapted, adapted.Depth(all), informers, &source.Index{}}
		for name, keysOf := range k.indexers() {
			if err := informers.IndexField(ctx, k.New(), name, func(o client.Object) []string { return keysOf(o.(api.Resource)) }); err != nil {
				return nil, err
			}
		}
		kinds = append(kinds, k)
	}
	return kinds, nil
}

// UsingSource returns the resources that may refer to a ConfigMap or Secret, or whose status names it.
func (k Kind) UsingSource(ctx context.Context, object source.Object) []api.Resource {
	return k.find(ctx, bySource, k.sources.KeysForObject(object)...)
}

// WithUID returns the resources that have any of these among their UIDs.
func (k Kind) WithUID(ctx context.Context, uids ...string) []api.Resource {
	return k.find(ctx, byUID, uids...)
}

// Needing returns the resources that need any of these keys.
func (k Kind) Needing(ctx context.Context, keys []string) []api.Resource {
	return k.find(ctx, byNeed, keys...)
}

// Using returns the resources that are made from any that provide these keys.
func (k Kind) Using(ctx context.Context, keys []string) []api.Resource {
	return k.find(ctx, byUse, keys...)
}

// PartsOf returns the resources that may be parts of any that provide these keys.
func (k Kind) PartsOf(ctx context.Context, keys []string) []api.Resource {
	return k.find(ctx, byParent, keys...)
}

// Providing returns the resources that provide any of these keys.
func (k Kind) Providing(ctx context.Context, keys []string) []api.Resource {
	return k.find(ctx, byProvided, keys...)
}

// ClaimingOn returns the resources that have a claim on a Grafana.
func (k Kind) ClaimingOn(ctx context.Context, grafana string) []api.Resource {
	return k.find(ctx, byGrafana, grafana)
}

// RemovingFrom returns the resources that have an object to remove from a Grafana, for any cause.
func (k Kind) RemovingFrom(ctx context.Context, grafana string) []api.Resource {
	return k.find(ctx, byRemoval, grafana)
}

// DeletingFrom returns the terminating resources that still have a claim on a Grafana.
func (k Kind) DeletingFrom(ctx context.Context, grafana string) []api.Resource {
	return k.find(ctx, byDeletion, grafana)
}

// InFolder returns the resources that have a folder among their Folders.
func (k Kind) InFolder(ctx context.Context, grafana, uid string) []api.Resource {
	return k.find(ctx, byFolder, folderKey(grafana, uid))
}

// InFolder returns the resources of every kind that have a folder among their Folders.
func (kinds Kinds) InFolder(ctx context.Context, grafana, uid string) (inside []api.Resource) {
	for _, k := range kinds {
		inside = append(inside, k.InFolder(ctx, grafana, uid)...)
	}
	return inside
}

func (k Kind) find(ctx context.Context, index string, keys ...string) (found []api.Resource) {
	seen := sets.New[types.UID]()
	for _, key := range keys {
		for _, resource := range k.List(ctx, client.MatchingFields{index: key}) {
			if !seen.Has(resource.GetUID()) {
				seen.Insert(resource.GetUID())
				found = append(found, resource)
			}
		}
	}
	return found
}

// List returns the kind's resources.
func (k Kind) List(ctx context.Context, options ...client.ListOption) (resources []api.Resource) {
	list := k.NewList()
	err := k.cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			resources = append(resources, item.(api.Resource))
			return nil
		})
	}
	// A running cache fails only for an index that doesn't exist, so callers need not handle the error.
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list from the cache", "kind", k.Name)
	}
	return resources
}

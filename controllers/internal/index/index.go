// Package index finds resources in the cache by what they refer to or claim, so that an
// event costs nothing for the resources that it does not concern.
//
// The resources that it returns share memory with the cache and must not be changed.
package index

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// Kind is a kind together with its cached resources.
type Kind struct {
	adapter.Kind
	// Depth is the length of the longest chain of kinds that this one refers to.
	Depth int

	informers []toolscache.SharedIndexInformer
	sources   *source.Index
}

// Kinds has every kind, each one later than the kinds that it may refer to.
type Kinds []Kind

// New adds the index of every kind to the cache. informers must have been told of each informer that the cache makes.
func New(ctx context.Context, from cache.Cache, informers *Informers, all []adapter.Kind) (kinds Kinds, _ error) {
	for _, adapted := range all {
		informer, err := from.GetInformer(ctx, adapted.New())
		if err != nil {
			return nil, err
		}
		k := Kind{adapted, adapted.Depth(all), informers.of(adapted.New()), &source.Index{}}
		keysOf := func(resource any) ([]string, error) { return k.keysOf(resource.(api.Resource)), nil }
		if err := informer.AddIndexers(toolscache.Indexers{indexName: keysOf}); err != nil {
			return nil, err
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

// MembersOf returns the members of a set.
func (k Kind) MembersOf(ctx context.Context, set api.Set) []api.Resource {
	return k.find(ctx, bySet, setKey(set.GetNamespace(), set.GetUID()))
}

// MembersFrom returns those members of a set that come from one undivided family.
func (k Kind) MembersFrom(ctx context.Context, set api.Set, family members.FamilyName) []api.Resource {
	return k.find(ctx, bySet, familyKey(set.GetNamespace(), set.GetUID(), family))
}

// List returns the kind's resources.
func (k Kind) List(ctx context.Context) []api.Resource {
	return k.read(ctx, func(store toolscache.Indexer) ([]any, error) { return store.List(), nil })
}

// InNamespace returns the kind's resources in one namespace.
func (k Kind) InNamespace(ctx context.Context, namespace string) []api.Resource {
	return k.read(ctx, func(store toolscache.Indexer) ([]any, error) {
		return store.ByIndex(toolscache.NamespaceIndex, namespace)
	})
}

func (k Kind) find(ctx context.Context, prefix string, keys ...string) (found []api.Resource) {
	seen := sets.New[types.UID]()
	for _, key := range keys {
		for _, resource := range k.read(ctx, func(store toolscache.Indexer) ([]any, error) { return store.ByIndex(indexName, prefix+key) }) {
			if !seen.Has(resource.GetUID()) {
				seen.Insert(resource.GetUID())
				found = append(found, resource)
			}
		}
	}
	return found
}

// Listed reports whether the first list of resources has arrived. Until then, every lookup waits.
func (k Kind) Listed() bool {
	return !slices.ContainsFunc(k.informers, func(informer toolscache.SharedIndexInformer) bool { return !informer.HasSynced() })
}

// read waits for the first list of resources, as the cache's own readers do. It returns too few only if ctx ends first.
func (k Kind) read(ctx context.Context, query func(toolscache.Indexer) ([]any, error)) (resources []api.Resource) {
	if !k.Listed() && !toolscache.WaitForCacheSync(ctx.Done(), k.Listed) {
		return nil
	}
	for _, informer := range k.informers {
		items, _ := query(informer.GetIndexer()) // it fails only for an index that doesn't exist
		for _, item := range items {
			resources = append(resources, item.(api.Resource))
		}
	}
	return resources
}

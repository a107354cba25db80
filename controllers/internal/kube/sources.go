package kube

import (
	"context"
	"slices"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/controllers/internal/appliers"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/source"
)

// Sources watches the metadata of all ConfigMaps and Secrets, and tells its subscribers of changes.
// Bodies are never cached: the Resolver reads them from the API server.
type Sources struct {
	*source.Resolver
	// Readers says who may read from other namespaces.
	Readers source.CrossNamespaceReaders
	// Appliers has the verdicts of Argo CD and Flux.
	Appliers *appliers.Watcher

	cluster *Cluster
	// watches are those of ConfigMaps and Secrets. rules returns those of PrometheusRules, and starts them on first use.
	watches     sourceWatches
	rules       func() sourceWatches
	subscribers []Subscriber
}

// Subscriber enqueues the resources of one reconciler that refer to an object. Only the resource reconcilers use priority.
type Subscriber func(ctx context.Context, object source.Object, priority int)

// NewSources returns Sources that have to be added to the manager.
func NewSources(cluster *Cluster, readers source.CrossNamespaceReaders, watcher *appliers.Watcher) *Sources {
	s := &Sources{Readers: readers, Appliers: watcher, cluster: cluster}
	s.Resolver = source.NewResolver(&source.Catalog{Verdict: watcher.Verdict}, s.ReadBody)
	s.IgnoreAppliers = !watcher.Enabled()
	s.watches = slices.Concat(s.newWatches(source.ConfigMap), s.newWatches(source.Secret))
	s.rules = sync.OnceValue(s.watchRules)
	watcher.Subscribe(func(id applier.ID) {
		s.Notify(cluster.lifetime, PriorityEdit, s.Catalog.Get(id.Kind, id.Namespace, id.Name))
	})
	return s
}

// Start implements manager.Runnable.
func (s *Sources) Start(ctx context.Context) error {
	s.watches.run(ctx)
	return nil
}

// GetCache implements the manager's unexported interface hasCache. The manager then starts the watches, and waits for their
// first lists, before leader election. A standby that takes over has therefore seen the generations arrive in the same order.
func (s *Sources) GetCache() cache.Cache {
	return stoppableCache{s.cluster.Cache, s.cluster.lifetime, func(ctx context.Context) bool {
		return toolscache.WaitForCacheSync(ctx.Done(), s.watches.listed)
	}}
}

// Subscribe must be called before the manager starts.
func (s *Sources) Subscribe(subscriber Subscriber) { s.subscribers = append(s.subscribers, subscriber) }

// Notify enqueues everything that refers to any of these objects. It skips nil.
func (s *Sources) Notify(ctx context.Context, priority int, objects ...*source.Object) {
	for _, object := range objects {
		for _, subscriber := range s.subscribers {
			if object != nil {
				subscriber(ctx, *object, priority)
			}
		}
	}
}

// Synced reports whether the catalog has the first list of ConfigMaps and of Secrets, and the verdicts on them.
func (s *Sources) Synced() bool {
	return s.watches.listed() && s.Appliers.Synced()
}

// ReadBody reads an object from the API server. For one that is gone it fails with the reason SourceNotFound.
func (s *Sources) ReadBody(ctx context.Context, object source.Object) (source.Body, error) {
	// Asked for this version or a later one, the API server answers from its own cache and not from etcd.
	var notOlder metav1.GetOptions
	if object.Version != 0 {
		notOlder.ResourceVersion = strconv.FormatUint(object.Version, 10)
	}
	body, _, err := source.Fetch(ctx, s.cluster.APIReader, object, &client.GetOptions{Raw: &notOlder})
	return body, err
}

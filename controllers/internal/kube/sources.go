package kube

import (
	"context"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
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

	cluster     *Cluster
	rules       ruleWatch
	synced      []func() bool
	subscribers []Subscriber
}

// Subscriber enqueues the resources of one reconciler that refer to an object. Only the resource reconcilers use priority.
type Subscriber func(ctx context.Context, object source.Object, priority int)

// WatchSources starts watching when the cache starts, which is before leader election.
// A standby that takes over has therefore seen the generations arrive in the same order.
func WatchSources(ctx context.Context, cluster *Cluster, readers source.CrossNamespaceReaders, watcher *appliers.Watcher) (*Sources, error) {
	s := &Sources{Readers: readers, Appliers: watcher, cluster: cluster}
	s.Resolver = source.NewResolver(&source.Catalog{Verdict: watcher.Verdict}, s.ReadBody)
	s.IgnoreAppliers = !watcher.Enabled()
	watcher.Subscribe(func(id applier.ID) { s.Notify(ctx, PriorityEdit, s.Catalog.Get(id.Kind, id.Namespace, id.Name)) })
	for _, kind := range []string{source.ConfigMap, source.Secret} {
		informer, err := cluster.Cache.GetInformer(ctx, Metadata(kind))
		if err != nil {
			return nil, err
		}
		registration, err := informer.AddEventHandler(s.handler(ctx, kind))
		if err != nil {
			return nil, err
		}
		s.synced = append(s.synced, registration.HasSynced)
	}
	return s, nil
}

// handler updates the catalog before it notifies, so that a reconcile sees the change that it was enqueued for.
func (s *Sources) handler(ctx context.Context, kind string) toolscache.ResourceEventHandler {
	put := func(object any, initial bool) {
		now := source.Describe(kind, object.(metav1.Object))
		if kind != source.PrometheusRule { // package applier keeps no verdicts on those
			s.Appliers.Track(ctx, now.ID(), object.(metav1.Object), now.Declaration(), !initial)
		}
		if before := s.Catalog.Put(now, !initial); !initial {
			s.Notify(ctx, PriorityEdit, &now, before)
		}
	}
	return toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    put,
		UpdateFunc: func(_, object any) { put(object, false) },
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				s.Notify(ctx, PriorityEdit, s.Catalog.Remove(kind, name.Namespace, name.Name))
				s.Appliers.Forget(applier.ID{Kind: kind, Namespace: name.Namespace, Name: name.Name})
			}
		},
	}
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
	return !slices.ContainsFunc(s.synced, func(synced func() bool) bool { return !synced() }) && s.Appliers.Synced()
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

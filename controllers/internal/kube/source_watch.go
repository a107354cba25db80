package kube

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"

	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/source"
)

// sourceWatch keeps the catalog up to date with one kind in one namespace, or in all. It is the store of a reflector.
// An informer would keep a second copy of every object's metadata, managed fields included, and so double the memory that they take.
type sourceWatch struct {
	sources         *Sources
	kind, namespace string

	listed atomic.Bool
	// failure is the error of the last list that failed.
	failure atomic.Pointer[error]
}

var _ toolscache.TransformingStore = (*sourceWatch)(nil)

type sourceWatches []*sourceWatch

// newWatches returns the watches that cover one kind in all the namespaces that the operator watches.
func (s *Sources) newWatches(kind string) (all sourceWatches) {
	namespaces := sets.New(s.cluster.Namespaces...)
	if namespaces.Len() == 0 {
		namespaces.Insert(metav1.NamespaceAll)
	}
	for namespace := range namespaces {
		all = append(all, &sourceWatch{sources: s, kind: kind, namespace: namespace})
	}
	return all
}

// run watches until ctx ends. A watch that fails is tried again with backoff.
func (all sourceWatches) run(ctx context.Context) {
	var running sync.WaitGroup
	for _, w := range all {
		running.Go(func() { w.reflector().RunWithContext(ctx) })
	}
	running.Wait()
}

// listed reports whether the catalog has the first list of each watch.
func (all sourceWatches) listed() bool {
	return !slices.ContainsFunc(all, func(w *sourceWatch) bool { return !w.listed.Load() })
}

// failure returns why a watch lacks its first list, or nil if none has failed to get it.
func (all sourceWatches) failure() error {
	for _, w := range all {
		if err := w.failure.Load(); err != nil && !w.listed.Load() {
			return *err
		}
	}
	return nil
}

func (w *sourceWatch) reflector() *toolscache.Reflector {
	resource, _ := meta.UnsafeGuessKindToResource(source.GroupVersionKind(w.kind)) // all three kinds have regular plurals
	client := w.sources.cluster.listMetadata.Resource(resource).Namespace(w.namespace)
	pages := ListInPages(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	}, source.TrimAnnotations)
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		all, err := pages(ctx, options)
		if err != nil {
			w.failure.Store(&err)
		}
		return all, err
	}
	from := &toolscache.ListWatch{ListWithContextFunc: list, WatchFuncWithContext: client.Watch}
	return toolscache.NewReflectorWithOptions(from, &metav1.PartialObjectMetadata{}, w, toolscache.ReflectorOptions{TypeDescription: w.kind})
}

// Transformer is applied to the objects that the reflector holds until a streamed list is complete.
func (w *sourceWatch) Transformer() toolscache.TransformFunc {
	return Transform(source.TrimAnnotations)
}

// Add implements toolscache.ReflectorStore, as do Update, Delete, Replace and Resync.
func (w *sourceWatch) Add(object any) error {
	w.put(object.(metav1.Object), false)
	return nil
}

func (w *sourceWatch) Update(object any) error { return w.Add(object) }

func (w *sourceWatch) Delete(object any) error {
	w.remove(object.(metav1.Object).GetNamespace(), object.(metav1.Object).GetName())
	return nil
}

// Replace is called with the first list, and with another whenever the watch has missed events.
// It adds before it removes, so that no reconcile finds a family empty whose generation has only been replaced.
func (w *sourceWatch) Replace(objects []any, _ string) error {
	initial, exist := !w.listed.Load(), sets.New[types.NamespacedName]()
	for _, item := range objects {
		object := item.(*metav1.PartialObjectMetadata)
		exist.Insert(types.NamespacedName{Namespace: object.Namespace, Name: object.Name})
		if known := w.sources.Catalog.Get(w.kind, object.Namespace, object.Name); known == nil || known.Version != Version(object) {
			w.put(object, initial)
		}
	}
	for _, known := range w.sources.Catalog.List(w.kind, w.namespace) {
		if !exist.Has(types.NamespacedName{Namespace: known.Namespace, Name: known.Name}) {
			w.remove(known.Namespace, known.Name)
		}
	}
	w.listed.Store(true)
	return nil
}

func (w *sourceWatch) Resync() error { return nil }

// put updates the catalog before it notifies, so that a reconcile sees the change that it was enqueued for.
func (w *sourceWatch) put(object metav1.Object, initial bool) {
	s, now := w.sources, source.Describe(w.kind, object)
	if w.kind != source.PrometheusRule { // package applier keeps no verdicts on those
		s.Appliers.Track(s.cluster.lifetime, now.ID(), object, now.Declaration(), !initial)
	}
	if before := s.Catalog.Put(now, !initial); !initial {
		s.Notify(s.cluster.lifetime, PriorityEdit, &now, before)
	}
}

func (w *sourceWatch) remove(namespace, name string) {
	s := w.sources
	s.Notify(s.cluster.lifetime, PriorityEdit, s.Catalog.Remove(w.kind, namespace, name))
	s.Appliers.Forget(applier.ID{Kind: w.kind, Namespace: namespace, Name: name})
}

package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/grafana"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/source"
)

// pageSize bounds the memory that a listing takes. Even metadata can hold a whole ConfigMap, as its last-applied annotation.
const pageSize = 100

func cacheOptions(namespaces []string, shard labels.Selector, informers *index.Informers) cache.Options {
	transform := func(object any) (any, error) { return slim(object, shard), nil }
	options := cache.Options{
		// Without this, one typed read of a ConfigMap would start an informer that caches the body of every ConfigMap.
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            transform,
		NewInformer: func(from toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			informer := newPagingInformer(from, kind, resync, indexers, shard)
			informers.Add(kind, informer)
			return informer
		},
		ByObject: grafana.CacheLimits(),
		// Informer resync is off, because each resource requeues itself after its resyncPeriod.
		SyncPeriod: new(time.Duration(0)),
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
		for _, namespace := range namespaces {
			options.DefaultNamespaces[namespace] = cache.Config{}
		}
	}
	return options
}

// slim removes the fields that the operator never reads from an object, before it is cached.
func slim(object any, shard labels.Selector) any {
	switch object := object.(type) {
	case *metav1.PartialObjectMetadata:
		source.TrimAnnotations(object)
	case metav1.Object:
		if kube.MirrorStateOf(object) != "" {
			break // these fields show when someone applies a manifest over a mirror
		}
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
		if dashboard, ok := object.(*api.GrafanaDashboard); ok && kube.InOtherShardByLabels(shard, dashboard) {
			dashboard.Spec.JSON, dashboard.Spec.GzipJSON = "", "" // if its labels change, the watch sends it again
		}
	}
	return object
}

// newPagingInformer lists in pages, and slims each page as it arrives. With an API server that can't
// stream the first list, the usual informer would hold all of it in memory before transforming any.
func newPagingInformer(from toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers, shard labels.Selector) toolscache.SharedIndexInformer {
	server := toolscache.ToListerWatcherWithContext(from)
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := server.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error {
			slim(item, shard)
			return nil
		})
	})
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// Version 0 means any, and has the limit ignored. "1 or later" means the same, and is paged.
			if options.Limit = pageSize; options.ResourceVersion == "0" {
				options.ResourceVersion = "1"
			}
			if options.ResourceVersion != "" {
				options.ResourceVersionMatch = metav1.ResourceVersionMatchNotOlderThan
			}
			list, _, err := pages.ListWithAlloc(ctx, options)
			return list, err
		},
		WatchFuncWithContext: server.WatchWithContext,
	}, kind, resync, indexers)
}

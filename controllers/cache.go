package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"hashboard.dev/hashboard/internal/source"
)

// pageSize bounds the memory that a listing takes. Even metadata can hold a whole ConfigMap, as its last-applied annotation.
const pageSize = 100

func cacheOptions(namespaces []string) cache.Options {
	options := cache.Options{
		// A stray typed read would start caching every ConfigMap's body.
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            slim,
		NewInformer:                 newPagingInformer,
		ByObject:                    onlyOurWorkloads(),
		// Each resource keeps its own time.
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

// slim keeps out of the cache what no decision reads.
func slim(object any) (any, error) {
	switch object := object.(type) {
	case *metav1.PartialObjectMetadata:
		source.Slim(object)
	case metav1.Object:
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

// newPagingInformer is for API servers that can't stream a first listing. The usual
// informer then takes it in one reply, and slims nothing until it has all of it.
func newPagingInformer(from toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	server := toolscache.ToListerWatcherWithContext(from)
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := server.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error {
			_, err := slim(item)
			return err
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

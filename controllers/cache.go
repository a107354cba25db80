package controllers

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/grafana"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/source"
)

func cacheOptions(namespaces []string, shard labels.Selector, informers *index.Informers) cache.Options {
	trim := func(object metav1.Object) { slim(object, shard) }
	options := cache.Options{
		// Without this, one typed read of a ConfigMap would start an informer that caches the body of every ConfigMap.
		ReaderFailOnMissingInformer: true,
		DefaultTransform:            kube.Transform(trim),
		NewInformer: func(from toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
			server := toolscache.ToListerWatcherWithContext(from)
			paged := &toolscache.ListWatch{ListWithContextFunc: kube.ListInPages(server.ListWithContext, trim), WatchFuncWithContext: server.WatchWithContext}
			informer := toolscache.NewSharedIndexInformer(paged, kind, resync, indexers)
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
func slim(object metav1.Object, shard labels.Selector) {
	if _, onlyMetadata := object.(*metav1.PartialObjectMetadata); onlyMetadata {
		source.TrimAnnotations(object)
		return
	}
	if kube.MirrorStateOf(object) != "" {
		return // these fields show when someone applies a manifest over a mirror
	}
	object.SetManagedFields(nil)
	delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	// A shard never renders another's resource. If the resource's labels change, the watch sends all of it again.
	if content := contentSourceOf(object); content != nil && kube.InOtherShardByLabels(shard, object.(client.Object)) {
		content.JSON, content.GzipJSON = "", ""
	}
}

// contentSourceOf returns nil for a kind that has none.
func contentSourceOf(object metav1.Object) *api.ContentSource {
	switch object := object.(type) {
	case *api.GrafanaDashboard:
		return &object.Spec.ContentSource
	case *api.GrafanaLibraryPanel:
		return &object.Spec.ContentSource
	}
	return nil
}

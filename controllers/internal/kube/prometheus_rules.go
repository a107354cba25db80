package kube

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// ruleWatch puts the metadata of PrometheusRules in the catalog. It doesn't use the manager's
// cache, which would keep the operator from starting if the CRD or the permission is missing.
type ruleWatch struct {
	once   sync.Once
	synced []func() bool
	// failure is the error of the last list that failed.
	failure atomic.Pointer[error]
}

// ListRules starts to watch PrometheusRules the first time that it is called. It waits for the first
// list, and fails while that can't be had. The informers go on trying, but tell nobody when they succeed.
func (s *Sources) ListRules(ctx context.Context) error {
	w := &s.rules
	w.once.Do(s.watchRules)
	listed := func() bool { return !slices.ContainsFunc(w.synced, func(synced func() bool) bool { return !synced() }) }
	err := wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) { return listed() || w.failure.Load() != nil, nil })
	switch failure := w.failure.Load(); {
	case err != nil, listed():
		return err
	case apierrors.IsNotFound(*failure):
		return fault.New(api.ReasonSourceNotFound, "this cluster has no CRD for PrometheusRules, so nothing is removed")
	default:
		return fault.New(api.ReasonKubernetesError, "listing PrometheusRules: %w", *failure)
	}
}

func (s *Sources) watchRules() {
	w, ctx, namespaces := &s.rules, s.cluster.lifetime, s.cluster.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		informer := metadatainformer.NewFilteredMetadataInformer(s.cluster.listMetadata, source.PrometheusRules, namespace, 0, nil, nil).Informer()
		// These three fail only for an informer that has been started.
		_ = informer.SetTransform(func(object any) (any, error) {
			source.TrimAnnotations(object.(metav1.Object))
			return object, nil
		})
		_ = informer.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *toolscache.Reflector, err error) { w.failure.Store(&err) })
		registration, _ := informer.AddEventHandler(s.handler(ctx, source.PrometheusRule))
		w.synced = append(w.synced, registration.HasSynced)
		// The informer's own log would repeat on every attempt that the CRD is missing.
		go informer.RunWithContext(logr.NewContext(ctx, logr.Discard()))
	}
}

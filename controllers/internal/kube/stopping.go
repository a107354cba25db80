package kube

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// QuietOnStop drops the error of a reconcile that is under way when the operator stops. Stopping cancels
// every open request, and the next operator reconciles everything, so that error is nothing to look into.
func QuietOnStop[Request comparable](r reconcile.TypedReconciler[Request]) reconcile.TypedReconciler[Request] {
	return reconcile.TypedFunc[Request](func(ctx context.Context, request Request) (reconcile.Result, error) {
		result, err := r.Reconcile(ctx, request)
		if errors.Is(ctx.Err(), context.Canceled) {
			return reconcile.Result{}, nil
		}
		return result, err
	})
}

// NewStoppableCache returns a constructor for the manager's cache. lifetime ends when the operator is told to stop.
func NewStoppableCache(lifetime context.Context) cache.NewCacheFunc {
	return func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		inner, err := cache.New(config, options)
		if err != nil {
			return nil, err
		}
		return stoppableCache{inner, lifetime, inner.WaitForCacheSync}, nil
	}
}

// stoppableCache lets the operator stop while a first list is missing, such as for lack of a permission.
// The manager ignores the end of its context until every cache has synced, and so would have to be killed.
type stoppableCache struct {
	cache.Cache
	lifetime    context.Context
	waitForSync func(context.Context) bool
}

// WaitForCacheSync also returns true once the operator is stopping. No reconcile
// begins because of that, since each controller waits for its own watches as well.
func (c stoppableCache) WaitForCacheSync(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.lifetime, cancel)()
	return c.waitForSync(ctx) || c.lifetime.Err() != nil
}

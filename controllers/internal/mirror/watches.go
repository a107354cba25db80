package mirror

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/controllers/internal/optional"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/requeue"
)

type requestQueue = workqueue.TypedRateLimitingInterface[request]

// SetupWithManager adds one controller for all kinds.
func (r *Reconciler) SetupWithManager(_ context.Context, manager ctrl.Manager) error {
	restClient, err := optional.NewClient(manager)
	if err != nil {
		return err
	}
	logger := manager.GetLogger().WithValues("controller", "mirror")
	b := builder.TypedControllerManagedBy[request](manager).
		Named("mirror").
		WatchesRawSource(ctrlsource.TypedFunc[request](r.watchOriginals)).
		WithOptions(kube.ControllerOptions[request](r.Options.Workers, requeue.MaxPoll)).
		WithLogConstructor(func(req *request) logr.Logger {
			if req == nil {
				return logger
			}
			return logger.WithValues("kind", req.kind, "namespace", req.Namespace, "name", req.Name)
		})

	r.originals = originals{r.Options.Mirrors.Kinds, map[watchKey]*optional.Watch[*unstructured.Unstructured]{}}
	for _, kind := range conversion.Kinds {
		b = b.Watches(r.newResource(kind.Name), r.resourceHandler(kind.Name))
		for _, namespace := range namespacesToWatch(r.Options, kind.Name) {
			r.originals.watches[watchKey{kind.Name, namespace}] = &optional.Watch[*unstructured.Unstructured]{
				Client: restClient, Resource: conversion.V5.WithResource(kind.Resource), Namespace: namespace,
				Retry: r.Options.Mirrors.Retry, Logger: logger, Parse: parseOriginal,
			}
		}
	}
	return b.Complete(kube.QuietOnStop(r))
}

// resourceHandler enqueues the mirrors, and the resources that have an original's name.
func (r *Reconciler) resourceHandler(kind string) handler.TypedEventHandler[client.Object, request] {
	return handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, resource client.Object) []request {
		req := request{kind, client.ObjectKeyFromObject(resource)}
		if original, _ := r.originals.get(req); original == nil && kube.MirrorStateOf(resource) == "" {
			return nil
		}
		return []request{req}
	})
}

// watchOriginals runs when the controller starts, so a replica that is not the leader watches no original.
func (r *Reconciler) watchOriginals(ctx context.Context, queue requestQueue) error {
	for key, watch := range r.originals.watches {
		watch.Changed = func(name types.NamespacedName, _ *unstructured.Unstructured) { queue.Add(request{key.kind, name}) }
		// The reconciles so far could not tell a missing original from an unread one, and so did nothing.
		watch.BecameKnown = func() {
			for _, name := range append(watch.Names(), r.mirrorNames(ctx, key)...) {
				queue.Add(request{key.kind, name})
			}
		}
		watch.Start(ctx)
	}
	return nil
}

func (r *Reconciler) mirrorNames(ctx context.Context, key watchKey) (names []types.NamespacedName) {
	list, _ := r.Cluster.Client.Scheme().New(api.GroupVersion.WithKind(key.kind + "List")) // each kind has a list
	// The cache fails only if the operator is stopping.
	_ = r.Cluster.Cache.List(ctx, list.(client.ObjectList), client.InNamespace(key.namespace), client.HasLabels{kube.MirrorLabel}, client.UnsafeDisableDeepCopy)
	_ = meta.EachListItem(list, func(mirror runtime.Object) error {
		names = append(names, client.ObjectKeyFromObject(mirror.(client.Object)))
		return nil
	})
	return names
}

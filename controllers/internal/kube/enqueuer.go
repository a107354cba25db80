package kube

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"
)

// An edit goes ahead of new resources, and both go ahead of resyncs, which will probably find nothing to do.
const (
	PriorityEdit   = 100
	PriorityNew    = 0
	PriorityResync = handler.LowPriority
)

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Enqueuer adds requests to a controller's queue from anywhere, with a priority. Until the controller
// has started it drops them, which is safe because a controller starts with every object in its queue.
type Enqueuer struct {
	queue atomic.Pointer[priorityqueue.PriorityQueue[reconcile.Request]]
}

// Source gives the Enqueuer the controller's queue, and keeps the controller from starting until the sources are listed.
func (e *Enqueuer) Source(sources *Sources) ctrlsource.Source {
	return ctrlsource.Func(func(ctx context.Context, queue requestQueue) error {
		e.setQueue(queue)
		return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) { return sources.Synced(), nil })
	})
}

// Handler calls handle for each event of a watch. A watch begins with creations, which give the Enqueuer the queue too,
// because they may arrive before Source has run.
func (e *Enqueuer) Handler(handle func(context.Context, Change)) handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, created event.CreateEvent, queue requestQueue) {
			e.setQueue(queue)
			handle(ctx, Change{After: created.Object, Initial: created.IsInInitialList})
		},
		UpdateFunc: func(ctx context.Context, updated event.UpdateEvent, _ requestQueue) {
			handle(ctx, Change{Before: updated.ObjectOld, After: updated.ObjectNew})
		},
		DeleteFunc: func(ctx context.Context, deleted event.DeleteEvent, _ requestQueue) {
			handle(ctx, Change{Before: deleted.Object, StateUnknown: deleted.DeleteStateUnknown})
		},
	}
}

func (e *Enqueuer) setQueue(queue requestQueue) {
	e.queue.CompareAndSwap(nil, new(queue.(priorityqueue.PriorityQueue[reconcile.Request])))
}

// Started reports whether requests are accepted yet.
func (e *Enqueuer) Started() bool { return e.queue.Load() != nil }

// Enqueue asks for a reconcile.
func (e *Enqueuer) Enqueue(name types.NamespacedName, priority int) {
	e.EnqueueAfter(name, priority, 0)
}

// EnqueueAfter asks for a reconcile after a delay. Further requests during the delay are served by the same reconcile.
func (e *Enqueuer) EnqueueAfter(name types.NamespacedName, priority int, delay time.Duration) {
	if queue := e.queue.Load(); queue != nil {
		(*queue).AddWithOpts(priorityqueue.AddOpts{Priority: &priority, After: delay}, reconcile.Request{NamespacedName: name})
	}
}

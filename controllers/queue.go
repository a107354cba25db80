package controllers

import (
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"
)

// An edit goes ahead of new resources, and both go ahead of checks that will probably find nothing.
const (
	priorityEdit    = 100
	priorityNew     = 0
	priorityRoutine = handler.LowPriority
)

// retrySoon is for a cache that is about to catch up with the API server.
const retrySoon = 20 * time.Millisecond

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// doorbell lets anything wake a controller. Before the controller runs, ringing
// does nothing: it starts with every resource in its queue anyway.
type doorbell struct {
	queue atomic.Pointer[priorityqueue.PriorityQueue[reconcile.Request]]
}

// source connects the doorbell, and holds the controller back until ready is true.
func (d *doorbell) source(ready func() bool) ctrlsource.Source {
	return ctrlsource.Func(func(ctx context.Context, queue requestQueue) error {
		d.connect(queue)
		return wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) { return ready(), nil })
	})
}

func (d *doorbell) connect(queue requestQueue) {
	d.queue.CompareAndSwap(nil, new(queue.(priorityqueue.PriorityQueue[reconcile.Request])))
}

func (d *doorbell) connected() bool { return d.queue.Load() != nil }

func (d *doorbell) ring(name types.NamespacedName, priority int) { d.ringIn(name, priority, 0) }

func (d *doorbell) ringIn(name types.NamespacedName, priority int, wait time.Duration) {
	if queue := d.queue.Load(); queue != nil {
		(*queue).AddWithOpts(priorityqueue.AddOpts{Priority: &priority, After: wait}, reconcile.Request{NamespacedName: name})
	}
}

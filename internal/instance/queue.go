package instance

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/requeue"
)

const (
	// failuresTolerated is how many different tasks may fail in a row before the workers slow down.
	failuresTolerated = 5
	maxWorkerDelay    = 2 * time.Second

	// largeModel is the size from which objects are synced one at a time, as each is copied several times on its way.
	largeModel = 1 << 20
	// largeSlot is the lock for a large object.
	largeSlot = "large object"
)

// Key names the task of one resource for one uid on an instance. The queue holds only keys,
// and Reconcilers.RunTask looks the latest task up when a key's turn comes.
type Key struct {
	Kind     string
	Resource types.NamespacedName
	UID      string
}

// queue is an instance's queue of tasks.
//
// Only one task at a time works on a uid, because Grafana can't make a delete conditional. The same goes for
// a kind's lock. A task whose uid or lock is reserved is set aside until the reservation ends, and its worker goes on to another.
// It then queues again, behind the others of its priority.
type queue struct {
	keys priorityqueue.PriorityQueue[Key]

	mu sync.Mutex
	// locks has what a queued key's task has to reserve beside its uid, if anything.
	locks map[Key]string
	// reserved has an entry for each uid in use, which lists the keys that wait for it.
	reserved map[string][]waitingKey
	// failing has the keys whose tasks have failed since the last success.
	failing sets.Set[Key]
	delay   time.Duration
	backoff wait.Backoff
}

type waitingKey struct {
	Key
	priority int
}

func newQueue() *queue {
	return &queue{keys: priorityqueue.New[Key](""), locks: map[Key]string{}, reserved: map[string][]waitingKey{}, failing: sets.New[Key]()}
}

// Enqueue has the key's task run. Higher priorities go first. size is about how many bytes the task writes.
// lock is that of the key's kind.
func (i *Instance) Enqueue(key Key, priority, size int, lock string) {
	if lock == "" && size > largeModel {
		lock = largeSlot
	}
	if lock != "" {
		i.queue.mu.Lock()
		i.queue.locks[key] = lock
		i.queue.mu.Unlock()
	}
	i.queue.keys.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, key)
}

// Reserve keeps tasks from working on a uid, or under a lock, until release is called. It returns nil if one is at work there.
func (i *Instance) Reserve(uid, lock string) (release func()) {
	return i.queue.reserve(Key{UID: uid}, lock, nil)
}

// reserve takes the key's uid, and the given lock or else the key's own. If either is taken it returns
// nil and, unless priority is nil, has the key queued again once that is released.
func (q *queue) reserve(key Key, lock string, priority *int) (release func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	names := []string{key.UID}
	if lock = cmp.Or(lock, q.locks[key]); lock != "" {
		names = append(names, "\x00"+lock) // no uid starts like this
	}
	for _, name := range names {
		if waiting, taken := q.reserved[name]; taken {
			if priority != nil {
				q.reserved[name] = append(waiting, waitingKey{key, *priority})
			}
			return nil
		}
	}
	delete(q.locks, key)
	for _, name := range names {
		q.reserved[name] = nil
	}
	return func() { q.release(names) }
}

func (q *queue) release(names []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, name := range names {
		for _, waiting := range q.reserved[name] {
			q.keys.AddWithOpts(priorityqueue.AddOpts{Priority: &waiting.priority}, waiting.Key)
		}
		delete(q.reserved, name)
	}
}

// work is one worker. It runs tasks until the instance stops.
func (i *Instance) work(ctx context.Context) {
	for {
		key, priority, closed := i.queue.keys.GetWithPriority()
		if closed || !i.waitForGrafana(ctx) {
			return
		}
		if release := i.queue.reserve(key, "", &priority); release != nil {
			down := i.State().Err
			err := i.reconcilers.RunTask(ctx, i, key, down)
			if release(); down == nil && i.queue.recordResult(key, err) {
				signal(i.probeNow)
			}
		}
		i.queue.keys.Done(key)
	}
}

// waitForGrafana sleeps while Grafana is failing for many tasks or has asked for a pause. It returns false once ctx has ended.
func (i *Instance) waitForGrafana(ctx context.Context) bool {
	for delay := i.queue.currentDelay(); i.State().Ready() && max(delay, i.Session.Grafana.PausedFor()) > 0; delay = 0 {
		if !sleep(ctx, max(delay, i.Session.Grafana.PausedFor())) {
			return false
		}
	}
	return ctx.Err() == nil
}

func (q *queue) currentDelay() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.delay
}

// recordResult slows the workers down when Grafana fails for many objects, but not when it fails for only one.
// It returns true if the failure suggests that Grafana is down.
func (q *queue) recordResult(key Key, err error) (mayBeDown bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch fault.Reason(err) {
	case "":
		clear(q.failing)
		q.delay = 0
	case api.ReasonUnreachable, api.ReasonUnauthorized, api.ReasonGrafanaError:
		if q.delay == 0 {
			q.backoff = requeue.Backoff(20*time.Millisecond, maxWorkerDelay)
		}
		if q.failing.Insert(key).Len() > failuresTolerated {
			q.delay = q.backoff.Step()
		}
		return true
	}
	return false
}

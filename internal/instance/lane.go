package instance

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
)

const (
	// failuresTolerated is how many different jobs may fail in a row before the lane slows down.
	failuresTolerated = 5
	maxLaneBackoff    = 2 * time.Second
)

// Job does one piece of work on an instance. If down is set, the instance is
// known to be unusable and the job must send nothing. The error returned tells
// the instance how Grafana is doing.
type Job func(ctx context.Context, down error) error

// lane is an instance's queue. Jobs with one key never overlap.
type lane struct {
	queue priorityqueue.PriorityQueue[string]

	mu      sync.Mutex
	jobs    map[string]Job
	failing sets.Set[string]
	backoff time.Duration
}

func newLane() *lane {
	return &lane{queue: priorityqueue.New[string](""), jobs: map[string]Job{}, failing: sets.New[string]()}
}

func (l *lane) close() { l.queue.ShutDown() }

// Submit queues a job, in place of any with that key that has not started. Higher priorities go first.
func (i *Instance) Submit(key string, priority int, job Job) {
	i.lane.mu.Lock()
	i.lane.jobs[key] = job
	i.lane.mu.Unlock()
	i.lane.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, key)
}

// Backlog is how many jobs have yet to start.
func (i *Instance) Backlog() int {
	i.lane.mu.Lock()
	defer i.lane.mu.Unlock()
	return len(i.lane.jobs)
}

func (i *Instance) work(ctx context.Context) {
	for {
		key, closed := i.lane.queue.Get()
		if closed {
			return
		}
		for wait := i.lane.slowdown(); i.State().Ready() && max(wait, i.Session.Grafana.PausedFor()) > 0; wait = 0 {
			if !sleep(ctx, max(wait, i.Session.Grafana.PausedFor())) {
				return
			}
		}
		if job := i.lane.take(key); job != nil && ctx.Err() == nil {
			if down := i.State().Err; down != nil {
				_ = job(ctx, down)
			} else {
				i.note(key, job(ctx, nil))
			}
		}
		i.lane.queue.Done(key)
	}
}

func (l *lane) take(key string) Job {
	l.mu.Lock()
	defer l.mu.Unlock()
	job := l.jobs[key]
	delete(l.jobs, key)
	return job
}

func (l *lane) slowdown() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.backoff
}

// note backs off when Grafana fails for everyone, and not for one object that it chokes on.
func (i *Instance) note(key string, outcome error) {
	if errors.Is(outcome, converge.ErrCancelled) {
		return
	}
	l := i.lane
	l.mu.Lock()
	defer l.mu.Unlock()

	switch fault.Reason(outcome) {
	case "":
		clear(l.failing)
		l.backoff = 0
	case api.ReasonUnreachable, api.ReasonUnauthorized, api.ReasonGrafanaError:
		if l.failing.Insert(key).Len() > failuresTolerated {
			l.backoff = min(2*l.backoff+10*time.Millisecond, maxLaneBackoff)
		}
		nudge(i.probeNow)
	}
}

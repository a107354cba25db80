package desired

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/wait"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/sandbox"
)

// In the operator, a program is evaluated in a goroutine of its own, which then enqueues the resource.
// So a slow program holds up neither a reconcile nor a Grafana's worker.

// errEvaluating means that there is no result yet. The resource is enqueued when there is.
var errEvaluating = fault.New(api.ReasonProgressing, "evaluating Jsonnet")

// IsAwaited reports that a task has ended with no result, and is repeated when a download or an evaluation is done.
func IsAwaited(err error) bool {
	return errors.Is(err, ErrAwaitingDownload) || errors.Is(err, errEvaluating)
}

// job says how the program in some inputs is evaluated, if there is one.
type job struct {
	// key changes with everything that the output depends on.
	key string
	// queue has the jobs that this one waits behind. Queues take turns.
	queue  queue
	notify func(recheck bool)
}

func (x *load) jobFor(in Inputs) job {
	if x.Declaration.Jsonnet == nil {
		return job{}
	}
	j := job{key: fmt.Sprint(x.Resource.GetUID(), " ", x.fingerprint(in)), queue: queue{namespace: x.Resource.GetNamespace()}, notify: x.OnBackgroundWork}
	if ref := x.Declaration.Source; ref != nil && ref.Key != "" {
		j.key += " " + in.Main.Status.Key // the last good version may be another key of the same object
	}
	for _, input := range in.Imports {
		j.key += " " + input.Status.Revision
	}
	return j
}

// evaluation is a job that is under way, or that has failed for a reason that may pass.
type evaluation struct {
	key     string
	started time.Time
	// cancel is nil between attempts.
	cancel context.CancelFunc
	// forTask means that a task has ended for want of the result, and has to be repeated.
	forTask bool

	// err is errEvaluating, or why the last attempt failed.
	err     error
	retryAt time.Time
	backoff wait.Backoff
}

// isWantedByTask is also true for a while after a failure, so that the repeated task gets the error and starts no new attempt at once.
func (e *evaluation) isWantedByTask(now time.Time) bool {
	return e.forTask && (e.cancel != nil || now.Before(e.retryAt.Add(maxDownloadRetry)))
}

// evaluations are those of one resource.
type evaluations struct {
	mu  sync.Mutex
	all []*evaluation
}

// resultOf returns a job's result if there is one. Otherwise it starts the job, unless that is
// under way or has just failed, and returns a copy of its evaluation.
func (l *Loader) resultOf(state *State, j job, d adapter.Declaration, in Inputs, forTask bool) (*result, evaluation) {
	own := &state.evaluations
	own.mu.Lock()
	defer own.mu.Unlock()
	if r := l.results.get(j.key); r != nil {
		return r, evaluation{}
	}
	i := slices.IndexFunc(own.all, func(e *evaluation) bool { return e.key == j.key })
	if i < 0 {
		i, own.all = len(own.all), append(own.all, &evaluation{key: j.key, started: time.Now(), err: errEvaluating, backoff: requeue.Backoff(time.Second, maxDownloadRetry)})
	}
	e := own.all[i]
	if e.forTask = e.forTask || forTask; e.cancel == nil && !time.Now().Before(e.retryAt) {
		ctx, cancel := context.WithCancel(l.Lifetime)
		e.cancel, e.retryAt = cancel, time.Time{}
		go func() {
			defer cancel()
			if r := l.evaluateInTurn(ctx, j.queue, d, in); ctx.Err() == nil {
				j.notify(l.finish(own, e, r))
			}
		}()
	}
	return nil, *e
}

// finish stores the result of an attempt, and reports whether a task waits for it.
func (l *Loader) finish(own *evaluations, e *evaluation, r *result) (forTask bool) {
	own.mu.Lock()
	defer own.mu.Unlock()
	e.cancel = nil
	if fault.Transient(fault.Reason(r.err)) {
		e.err, e.retryAt = r.err, time.Now().Add(e.backoff.Step())
		return e.forTask
	}
	l.results.add(e.key, r)
	own.all = slices.DeleteFunc(own.all, func(other *evaluation) bool { return other == e })
	return e.forTask
}

// stopUnless ends the evaluations that are no longer wanted.
func (own *evaluations) stopUnless(wanted func(*evaluation) bool) {
	own.mu.Lock()
	defer own.mu.Unlock()
	own.all = slices.DeleteFunc(own.all, func(e *evaluation) bool {
		if !wanted(e) && e.cancel != nil {
			e.cancel()
		}
		return !wanted(e)
	})
}

// Forget frees what the Loader holds for a resource that is gone.
func (l *Loader) Forget(state *State) {
	l.ReleaseModel(state)
	state.evaluations.stopUnless(func(*evaluation) bool { return false })
}

// queue names some of the jobs. A namespace has one for its edits, and one for the evaluations that only a restart has caused.
type queue struct {
	namespace    string
	afterRestart bool
}

// These queues are for the jobs of all namespaces.
var allJobs, allAfterRestart = queue{}, queue{afterRestart: true}

// turns lets as many jobs of each queue go on as the sandbox can run. A job therefore waits for
// only that many of each other namespace, and holds no library in memory while it does.
type turns struct {
	// semaphores maps each queue to its *semaphore.Weighted.
	semaphores sync.Map
}

func (t *turns) take(ctx context.Context, q queue) (release func(), _ error) {
	stored, _ := t.semaphores.LoadOrStore(q, semaphore.NewWeighted(sandbox.MaxChildren))
	running := stored.(*semaphore.Weighted)
	return func() { running.Release(1) }, running.Acquire(ctx, 1)
}

func (l *Loader) evaluateInTurn(ctx context.Context, q queue, d adapter.Declaration, in Inputs) *result {
	leaveQueue, err := l.turns.take(ctx, q)
	if err != nil {
		return &result{err: err}
	}
	defer leaveQueue()
	// Downloads come first, so that a slow registry delays no other namespace.
	if in, err = l.FetchLibraries(ctx, d, in); err != nil {
		return &result{err: err}
	}
	// All the evaluations after a restart together count as one namespace's, so that they hardly delay an edit.
	shared := []queue{allJobs}
	if q.afterRestart {
		shared = []queue{allAfterRestart, allJobs}
	}
	for _, next := range shared {
		endTurn, err := l.turns.take(ctx, next)
		if err != nil {
			return &result{err: err}
		}
		defer endTurn()
	}
	output, err := l.Evaluate(ctx, d, in)
	return newResult(output, in.Imports, err)
}

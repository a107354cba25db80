package desired

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/wait"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/sandbox"
	"hashboard.dev/hashboard/internal/source"
)

// In the operator, a Jsonnet program or a jq script is evaluated in a goroutine of its own, which then enqueues the resource.
// So a slow program holds up neither a reconcile nor a Grafana's worker.

// errEvaluating means that there is no result yet. The resource is enqueued when there is.
var errEvaluating = fault.New(api.ReasonProgressing, "evaluating")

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
	j := job{key: fmt.Sprint(x.Resource.GetUID(), " ", x.fingerprint(in)), queue: queue{namespace: x.Resource.GetNamespace()}, notify: x.OnBackgroundWork}
	if ref := x.Declaration.Source; ref != nil && ref.Key != "" {
		j.key += " " + in.Main.Status.Key // the last good version may be another key of the same object
	}
	for _, input := range in.Imports {
		j.key += " " + input.Status.Revision
	}
	return j
}

// work is what a job evaluates.
type work struct {
	language string
	// key tells apart the work that is done for the same inputs.
	key string
	// run waits for its turn in a queue, and evaluates.
	run func(context.Context, queue) *result
}

func (l *Loader) jsonnetWork(d adapter.Declaration, in Inputs) work {
	return work{language: "Jsonnet", run: func(ctx context.Context, q queue) *result {
		return l.turns.after(ctx, []queue{q}, func() *result {
			// Downloads come first, so that a slow registry delays no other namespace.
			fetched, err := l.FetchLibraries(ctx, d, in)
			if err != nil {
				return &result{err: err}
			}
			return l.turns.after(ctx, q.shared(), func() *result {
				output, err := l.Evaluate(ctx, d, fetched)
				return newResult(output, fetched.Imports, err)
			})
		})
	}}
}

func (l *Loader) scriptWork(script adapter.Script) work {
	return work{language: "jq", key: script.Key, run: func(ctx context.Context, q queue) *result {
		return l.turns.after(ctx, append([]queue{q}, q.shared()...), func() *result {
			output, err := script.Run(ctx)
			return &result{output: source.Content{Bytes: output}, err: err}
		})
	}}
}

// evaluation is a job that is under way, or that has failed for a reason that may pass.
type evaluation struct {
	key     string
	started time.Time
	// cancel is nil between attempts.
	cancel context.CancelFunc
	// forTask means that a task has ended for want of the result, and has to be repeated.
	forTask bool
	// edits is evaluations.edits as of when that task began.
	edits int64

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

	// edits counts the changes to the resource's inputs.
	edits atomic.Int64
	// inputs is their fingerprint in the last Load, and awaited the key that it lacked. Only reconciles use these two.
	inputs, awaited string
}

// resultOf returns a job's result if there is one. Otherwise it starts the job, unless that is
// under way or has just failed, and returns a copy of its evaluation. task is nil in a reconcile.
func (l *Loader) resultOf(state *State, j job, w work, task *LazyModel) (*result, evaluation) {
	j.key += " " + w.key
	own := &state.evaluations
	own.mu.Lock()
	defer own.mu.Unlock()
	if r := l.results.get(j.key); r != nil {
		return r, evaluation{}
	}
	i := slices.IndexFunc(own.all, func(e *evaluation) bool { return e.key == j.key })
	if i < 0 {
		evaluating := fmt.Errorf("%w %s", errEvaluating, w.language)
		i, own.all = len(own.all), append(own.all, &evaluation{key: j.key, started: time.Now(), err: evaluating, backoff: requeue.Backoff(time.Second, maxDownloadRetry)})
	}
	e := own.all[i]
	if task != nil {
		e.forTask, e.edits = true, max(e.edits, task.edits)
	}
	if e.cancel == nil && !time.Now().Before(e.retryAt) {
		ctx, cancel := context.WithCancel(l.Lifetime)
		e.cancel, e.retryAt = cancel, time.Time{}
		go func() {
			defer cancel()
			if task != nil {
				j.notify(false) // a task with no result enqueues nothing, and the status has to show the wait
			}
			if r := w.run(ctx, j.queue); ctx.Err() == nil {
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

// stopReplaced ends the evaluations that this Load doesn't wait for, apart from those of tasks that began since the last edit.
// It reports whether any goes on.
func (x *load) stopReplaced(in Inputs) (evaluating bool) {
	own := &x.state.evaluations
	if inputs := x.fingerprint(in); inputs != own.inputs {
		own.inputs = inputs
		own.edits.Add(1)
	}
	own.awaited = x.awaited.key
	own.stopUnless(func(e *evaluation) bool {
		wanted := e.key == own.awaited || e.isWantedByTask(x.Now) && e.edits == own.edits.Load()
		// The edit may have left the task's digest as it was, and nothing else would then repeat the task.
		if !wanted && e.isWantedByTask(x.Now) {
			x.recheck = true
		}
		evaluating = evaluating || wanted
		return wanted
	})
	return evaluating
}

// TasksEnded frees what the Loader holds for a resource's tasks, once none of them is pending.
func (l *Loader) TasksEnded(state *State) {
	l.releaseModel(state)
	state.evaluations.stopUnless(func(e *evaluation) bool { return e.cancel == nil || e.key == state.evaluations.awaited })
}

// Forget frees what the Loader holds for a resource that is suspended, being deleted or gone.
func (l *Loader) Forget(state *State) {
	l.releaseModel(state)
	state.evaluations.stopUnless(func(*evaluation) bool { return false })
}

// queue names some of the jobs. A namespace has one for its edits, and one for the evaluations that only a restart has caused.
type queue struct {
	namespace    string
	afterRestart bool
	// perGrafana marks a third queue, for the scripts of tasks. One resource can have many of those, so they run one at a time.
	perGrafana bool
}

// These queues are for the jobs of all namespaces.
var allJobs, allAfterRestart = queue{}, queue{afterRestart: true}

// shared returns the queues that a job goes through after its namespace's.
func (q queue) shared() []queue {
	if q.afterRestart {
		// All the evaluations after a restart together count as one namespace's, so that they hardly delay an edit.
		return []queue{allAfterRestart, allJobs}
	}
	return []queue{allJobs}
}

// turns lets as many jobs of each queue go on as the sandbox can run. A job therefore waits for
// only that many of each other namespace, and holds no library in memory while it does.
type turns struct {
	// semaphores maps each queue to its *semaphore.Weighted.
	semaphores sync.Map
}

// after calls run once it has a turn in each of the queues.
func (t *turns) after(ctx context.Context, queues []queue, run func() *result) *result {
	for _, q := range queues {
		atOnce := int64(sandbox.MaxChildren)
		if q.perGrafana {
			atOnce = 1
		}
		stored, _ := t.semaphores.LoadOrStore(q, semaphore.NewWeighted(atOnce))
		running := stored.(*semaphore.Weighted)
		if err := running.Acquire(ctx, 1); err != nil {
			return &result{err: err}
		}
		defer running.Release(1)
	}
	return run()
}

package resource

import (
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/requeue"
)

// resyncWait is shorter than the period by a random part, so that resyncs spread out and none is late.
// A first sync may be one of thousands at once, so the wait after it varies most.
func resyncWait(period time.Duration, repeated bool) time.Duration {
	if repeated {
		return wait.Jitter(period*4/5, 0.25)
	}
	return wait.Jitter(period/3, 2)
}

// retries counts a task's failures in a row.
type retries struct {
	failures int
	backoff  wait.Backoff
}

// next returns how long to wait before a task is repeated, given its result. resync is the wait after a success.
func (r *retries) next(err error, instanceDown bool, resync time.Duration) time.Duration {
	if err == nil {
		*r = retries{}
		return resync
	}
	if r.failures == 0 {
		r.backoff = requeue.Backoff(requeue.FirstRetry, requeue.MaxPoll)
	}
	// The wait after a refusal grows beyond the resync period, so that a short period doesn't flood Grafana with requests that it refuses.
	backoff, afterRefusal := min(r.backoff.Step(), resync), grafana.WaitAfterRefusal(r.failures)
	r.failures++

	switch retry := fault.RetryOf(err); {
	case instanceDown, retry == fault.RetryAtResync: // a recovery starts a new epoch, which brings a new task
		return resync
	case retry == fault.RetryRarely:
		return max(resync, afterRefusal)
	case retry != fault.RetryUntilCleared && grafana.IsRefused(err):
		return afterRefusal
	case retry == fault.RetryQuickly:
		return min(backoff, requeue.MaxRetry)
	}
	return backoff
}

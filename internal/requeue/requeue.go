// Package requeue has the waits after which work is repeated when no event asks for it.
package requeue

import (
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// AfterStaleCache is the wait for a cache that is about to catch up with the API server.
	AfterStaleCache = 20 * time.Millisecond
	// FirstRetry is the wait after a first failure.
	FirstRetry = 250 * time.Millisecond
	// MaxRetry is the longest wait while Grafana is in trouble, so that a recovery is noticed within ten seconds.
	MaxRetry = 8 * time.Second
	// MaxPoll is the longest wait for an obstacle that a person has to remove, and that no watch shows.
	MaxPoll = 30 * time.Second
)

// Backoff returns waits that double from first until they reach limit.
func Backoff(first, limit time.Duration) wait.Backoff {
	return wait.Backoff{Duration: first, Factor: 2, Cap: limit, Steps: math.MaxInt}
}

// Deadline collects the times at which the steps of a reconcile want another, and keeps the earliest.
// The zero value wants none.
type Deadline struct{ At time.Time }

// NoLaterThan asks for another reconcile by this time. The zero time asks for nothing.
func (d *Deadline) NoLaterThan(at time.Time) {
	if d.At.IsZero() || !at.IsZero() && at.Before(d.At) {
		d.At = at
	}
}

// After is the value for a Result's RequeueAfter. It is zero only if no reconcile was asked for.
func (d Deadline) After() time.Duration {
	if d.At.IsZero() {
		return 0
	}
	return max(time.Until(d.At), time.Millisecond)
}

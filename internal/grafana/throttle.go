package grafana

import (
	"context"
	"hash/crc32"
	"io"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"
)

// The limit grows by one after minStreak successes. Each time that the limit is halved, the next increase takes twice as
// many, up to maxStreak, so that a Grafana on SQLite is seldom sent more writes than it can take.
const minStreak, maxStreak = 16, 1024

// throttle limits concurrent writes, and halves the limit when Grafana is overloaded.
type throttle struct {
	maxLimit int
	// onChange is called with each new limit.
	onChange func(limit int)

	mu                   sync.Mutex
	limit, running       int
	streak, streakNeeded int
	// halvings counts the times that the limit was halved.
	halvings int
	waiting  []chan struct{}
	// failed holds the writes that were last answered with 500.
	failed *lru.Cache[writeKey, bool]
}

// A writeKey is equal for a write and its retries.
type writeKey struct {
	path     string
	checksum uint32
}

func writeKeyOf(request *http.Request) writeKey {
	sum := crc32.NewIEEE()
	if request.GetBody != nil {
		body, _ := request.GetBody() // all bodies are in memory
		_, _ = io.Copy(sum, body)
	}
	return writeKey{request.URL.Path, sum.Sum32()}
}

func newThrottle(maxLimit int, onChange func(int)) *throttle {
	onChange(maxLimit)
	failed, _ := lru.New[writeKey, bool](256) // fails only for a size below 1
	return &throttle{maxLimit: maxLimit, onChange: onChange, limit: maxLimit, streakNeeded: minStreak, failed: failed}
}

// reset restores the full limit. It is for a Grafana that is back from an outage, whose errors were not caused by load.
func (t *throttle) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.streakNeeded = minStreak
	t.setLimit(t.maxLimit)
	t.startWaiting()
}

// acquire waits until a write may start, in order of arrival. The caller passes the write's outcome to release.
func (t *throttle) acquire(ctx context.Context, w writeKey) (release func(outcome error), err error) {
	ready := make(chan struct{})
	t.mu.Lock()
	t.waiting = append(t.waiting, ready)
	t.startWaiting()
	t.mu.Unlock()

	select {
	case <-ready:
	case <-ctx.Done():
		go func() {
			<-ready
			t.release(0, false, ctx.Err())
		}()
		return nil, unreachable("Grafana", ctx.Err())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	halvings, alone := t.halvings, t.running == 1
	return func(outcome error) { t.release(halvings, t.overloaded(w, alone, outcome), outcome) }, nil
}

func (t *throttle) release(halvings int, overloaded bool, outcome error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running--
	switch {
	case outcome == nil:
		if t.streak++; t.streak >= t.streakNeeded {
			t.streakNeeded = max(t.streakNeeded*3/4, minStreak)
			t.setLimit(t.limit + 1)
		}
	// Writes that were in flight together halve the limit only once.
	case overloaded && halvings == t.halvings:
		if t.halvings++; t.limit > 1 {
			t.streakNeeded = min(2*t.streakNeeded, maxStreak)
		}
		t.setLimit(t.limit / 2)
	}
	t.startWaiting()
}

func (t *throttle) setLimit(limit int) {
	t.limit, t.streak = min(max(limit, 1), t.maxLimit), 0
	t.onChange(t.limit)
}

func (t *throttle) startWaiting() {
	for len(t.waiting) > 0 && t.running < t.limit {
		close(t.waiting[0])
		t.waiting, t.running = t.waiting[1:], t.running+1
	}
}

// overloaded reports whether a write failed because of load. A 500 is taken for a locked database, which often shows only
// in Grafana's log, unless the write started alone or got a 500 last time too.
func (t *throttle) overloaded(w writeKey, alone bool, outcome error) bool {
	if StatusCode(outcome) != http.StatusInternalServerError {
		if outcome == nil {
			t.failed.Remove(w)
		}
		return StatusCode(outcome) == http.StatusTooManyRequests
	}
	_, again := t.failed.Get(w)
	t.failed.Add(w, true)
	return !alone && !again
}

// Acquire takes n from a semaphore that orders requests to Grafana. If ctx ends first, the reason is Unreachable,
// because the requests ahead took too long.
func Acquire(ctx context.Context, s *semaphore.Weighted, n int64) error {
	if err := s.Acquire(ctx, n); err != nil {
		return unreachable("Grafana", err)
	}
	return nil
}

package grafana

import (
	"context"
	"hash/crc32"
	"io"
	"net/http"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A limit grows by one after this many successes in a row. Each time that it has to shrink
// again, it takes twice as many, so a Grafana on SQLite is seldom tried with more than it can take.
const minStreak, maxStreak = 16, 1024

// throttle limits concurrent writes, and halves the limit when Grafana is overloaded.
type throttle struct {
	ceiling int
	// changed hears of each new limit.
	changed func(limit int)

	mu             sync.Mutex
	limit, running int
	streak, needed int
	// round counts the times that the limit shrank.
	round   int
	waiting []chan struct{}
	// failed holds the writes that were last answered with 500.
	failed *lru.Cache[write, bool]
}

// write tells a retry from another write.
type write struct {
	path     string
	checksum uint32
}

func writeOf(request *http.Request) write {
	sum := crc32.NewIEEE()
	if request.GetBody != nil {
		body, _ := request.GetBody() // all bodies are in memory
		_, _ = io.Copy(sum, body)
	}
	return write{request.URL.Path, sum.Sum32()}
}

func newThrottle(ceiling int, changed func(int)) *throttle {
	changed(ceiling)
	failed, _ := lru.New[write, bool](256) // fails only for a size below 1
	return &throttle{ceiling: ceiling, changed: changed, limit: ceiling, needed: minStreak, failed: failed}
}

// reset is for a Grafana that is back from an outage, whose errors said nothing of its load.
func (t *throttle) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.needed = minStreak
	t.setLimit(t.ceiling)
	t.admit()
}

// enter waits for a turn, first come first served. The caller reports the write's outcome to leave.
func (t *throttle) enter(ctx context.Context, w write) (leave func(outcome error), err error) {
	turn := make(chan struct{})
	t.mu.Lock()
	t.waiting = append(t.waiting, turn)
	t.admit()
	t.mu.Unlock()

	select {
	case <-turn:
	case <-ctx.Done():
		go func() {
			<-turn
			t.leave(0, false, ctx.Err())
		}()
		return nil, unreachable("Grafana", ctx.Err())
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	round, alone := t.round, t.running == 1
	return func(outcome error) { t.leave(round, t.overloaded(w, alone, outcome), outcome) }, nil
}

func (t *throttle) leave(round int, overloaded bool, outcome error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running--
	switch {
	case outcome == nil:
		if t.streak++; t.streak >= t.needed {
			t.needed = max(t.needed*3/4, minStreak)
			t.setLimit(t.limit + 1)
		}
	// The writes that were under way together count as one failure.
	case overloaded && round == t.round:
		if t.round++; t.limit > 1 {
			t.needed = min(2*t.needed, maxStreak)
		}
		t.setLimit(t.limit / 2)
	}
	t.admit()
}

func (t *throttle) setLimit(limit int) {
	t.limit, t.streak = min(max(limit, 1), t.ceiling), 0
	t.changed(t.limit)
}

func (t *throttle) admit() {
	for len(t.waiting) > 0 && t.running < t.limit {
		close(t.waiting[0])
		t.waiting, t.running = t.waiting[1:], t.running+1
	}
}

// overloaded takes a 500 for a locked database, which often shows only in Grafana's log.
// It is no such thing for a write that began alone, or one that fails every time.
func (t *throttle) overloaded(w write, alone bool, outcome error) bool {
	if Code(outcome) != http.StatusInternalServerError {
		if outcome == nil {
			t.failed.Remove(w)
		}
		return Code(outcome) == http.StatusTooManyRequests
	}
	_, again := t.failed.Get(w)
	t.failed.Add(w, true)
	return !alone && !again
}

package folders

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// sweeper holds what is remembered between sweeps, which remove the folders that nothing needs.
type sweeper struct {
	indexLag time.Duration
	queue    chan struct{}

	mu sync.Mutex
	// vacated has the folders that an object has left. If one of them is kept, the reason is reported.
	vacated sets.Set[string]
	checks  map[string]check
	// lastDuration is how long the last sweep took, which adds to the time between a folder's two checks.
	lastDuration time.Duration
}

// A check is the result of counting a folder's contents.
type check struct {
	at    time.Time
	empty bool
}

func newSweeper(indexLag time.Duration) sweeper {
	return sweeper{indexLag: indexLag, queue: make(chan struct{}, 1), vacated: sets.New[string](), checks: map[string]check{}}
}

func (s *sweeper) enqueue() {
	select {
	case s.queue <- struct{}{}:
	default:
	}
}

func (s *sweeper) takeVacated() sets.Set[string] {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.vacated
	s.vacated = sets.New[string]()
	return taken
}

func (s *sweeper) addVacated(vacated sets.Set[string]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.vacated, vacated)
}

func (s *sweeper) recordDuration(began time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastDuration = time.Since(began)
}

// forgetCheck discards the first check of a folder whose contents are changing.
func (s *sweeper) forgetCheck(uid string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.checks, uid)
}

// confirm records a check of a folder, and reports whether it agrees with a check at least indexLag earlier. An earlier
// check that found the folder empty expires after a minute plus lastDuration.
func (s *sweeper) confirm(uid string, empty bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()

	first, checked := s.checks[uid]
	if !checked || first.empty != empty || empty && time.Since(first.at) > time.Minute+s.lastDuration {
		s.checks[uid] = check{time.Now(), empty}
		return false
	}
	if time.Since(first.at) < s.indexLag {
		return false
	}
	if empty {
		delete(s.checks, uid)
	}
	return true
}

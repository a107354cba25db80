package folders

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// sweeping is what is remembered between looks at folders that may be removed.
type sweeping struct {
	settle time.Duration
	wake   chan struct{}

	mu      sync.Mutex
	vacated sets.Set[string]
	looks   map[string]look
	// length is how long the last sweep took, and so how far apart its looks and the next one's are.
	length time.Duration
}

type look struct {
	at    time.Time
	empty bool
}

func newSweeping(settle time.Duration) sweeping {
	return sweeping{settle: settle, wake: make(chan struct{}, 1), vacated: sets.New[string](), looks: map[string]look{}}
}

func (s *sweeping) soon() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func (s *sweeping) takeVacated() sets.Set[string] {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.vacated
	s.vacated = sets.New[string]()
	return taken
}

func (s *sweeping) putBack(vacated sets.Set[string]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vacated = s.vacated.Union(vacated)
}

func (s *sweeping) noteLength(began time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.length = time.Since(began)
}

// used voids the first look at a folder that is about to be written to.
func (s *sweeping) used(uid string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.looks, uid)
}

// confirms reports whether this look agrees with one taken long enough before it.
func (s *sweeping) confirms(uid string, empty bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()

	first, looked := s.looks[uid]
	if !looked || first.empty != empty || empty && time.Since(first.at) > time.Minute+s.length {
		s.looks[uid] = look{time.Now(), empty}
		return false
	}
	if time.Since(first.at) < s.settle {
		return false
	}
	if empty {
		delete(s.looks, uid)
	}
	return true
}

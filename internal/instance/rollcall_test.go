package instance

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/adapter"
)

const period = time.Minute

// shelf is a kind whose list the test sets. It notes each object that the roll call hands to a visit.
type shelf struct {
	adapter.Lister
	*Instance

	mu      sync.Mutex
	stamps  map[string]adapter.Summary
	refusal error
	lists   int
	visited map[string]bool
}

func (*shelf) Noun() string { return "thing" }

func (s *shelf) Summaries(context.Context, *adapter.Session) (map[string]adapter.Summary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists++
	return maps.Clone(s.stamps), s.refusal
}

func (s *shelf) locked(do func()) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// enrol lets the roll call react before it returns, or the outcome of several would be the scheduler's choice.
func (s *shelf) enrol(uid string, stamp adapter.Summary, period time.Duration) {
	defer synctest.Wait()
	s.Enrol(s, uid, Enrolment{UID: uid, Stamp: stamp, Period: period, Changed: func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.visited[uid] = true
	}})
}

// newShelf returns four objects, just after a list that their visits have relied on.
func newShelf(t *testing.T) *shelf {
	s := &shelf{stamps: map[string]adapter.Summary{}, visited: map[string]bool{}, Instance: &Instance{
		Session: adapter.NewSession(nil, "", nil), spawn: func(task func(context.Context)) { go task(t.Context()) },
	}}
	s.state.Store(&State{Epoch: 1})
	for id := range int64(4) {
		s.stamps[fmt.Sprint(id)] = adapter.Summary{ID: id, Version: 1}
	}
	for uid, stamp := range s.stamps {
		s.enrol(uid, stamp, period)
		NewWithT(t).Expect(s.Vouches(s, uid)).To(BeFalse(), "nothing has been listed yet")
	}
	time.Sleep(period / 4)
	synctest.Wait()
	for uid := range s.stamps {
		NewWithT(t).Expect(s.Vouches(s, uid)).To(BeTrue())
	}
	return s
}

func TestAChangeIsVisitedWithinItsPeriodWhateverBecomesOfTheList(t *testing.T) {
	for name, test := range map[string]struct {
		happen  func(*shelf)
		visited []string
	}{
		"the list works":      {func(*shelf) {}, []string{"0"}},
		"the list is refused": {func(s *shelf) { s.locked(func() { s.refusal = errors.New("refused") }) }, []string{"0", "1", "2", "3"}},
		"too few remain": {func(s *shelf) {
			s.enrol("2", adapter.Summary{}, 0)
			s.enrol("3", adapter.Summary{}, 0)
		}, []string{"0", "1"}},
		// Lists slow down with the second, which leaves the third uncovered until its turn.
		"the others grow patient": {func(s *shelf) {
			for _, uid := range []string{"1", "2", "3"} {
				s.enrol(uid, s.stamps[uid], time.Hour)
			}
		}, []string{"0", "3"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, s := NewWithT(t), newShelf(t)
				s.locked(func() { s.stamps["0"] = adapter.Summary{Version: 2} })
				test.happen(s)
				time.Sleep(period * 4 / 5)
				s.locked(func() { g.Expect(slices.Sorted(maps.Keys(s.visited))).To(Equal(test.visited)) })
				g.Expect(s.Vouches(s, "0")).To(BeFalse())
			})
		})
	}
}

func TestOneFailedListCostsNoVisit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShelf(t)
		s.locked(func() { s.refusal = errors.New("refused") })
		time.Sleep(period*2/3 + time.Second)
		s.locked(func() { s.refusal = nil })
		time.Sleep(period / 10)
		s.locked(func() { NewWithT(t).Expect([]int{s.lists, len(s.visited)}).To(Equal([]int{3, 0})) })
	})
}

func TestOneImpatientObjectSetsNoPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newShelf(t)
		s.enrol("0", s.stamps["0"], time.Second)
		time.Sleep(period / 2)
		s.locked(func() { g.Expect(s.lists).To(Equal(1)) })
		g.Expect([]bool{s.Vouches(s, "0"), s.Vouches(s, "1")}).To(Equal([]bool{false, true}))
	})
}

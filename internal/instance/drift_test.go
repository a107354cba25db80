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

// listedKind is a kind whose list the test sets. It notes each object that the scanner has rechecked.
type listedKind struct {
	adapter.Lister
	Reconcilers
	*Instance

	mu        sync.Mutex
	summaries map[string]adapter.Summary
	refusal   error
	lists     int
	rechecked map[string]bool
}

func (*listedKind) Noun() string { return "thing" }

func (s *listedKind) Summaries(context.Context, *adapter.Session) (map[string]adapter.Summary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists++
	return maps.Clone(s.summaries), s.refusal
}

func (s *listedKind) locked(do func()) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *listedKind) Recheck(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rechecked[key.UID] = true
}

// track lets the scanner react before it returns, or the result of several calls would be the scheduler's choice.
func (s *listedKind) track(uid string, summary adapter.Summary, period time.Duration) {
	defer synctest.Wait()
	s.Track(Key{UID: uid}, Object{Remote: s, UID: uid, Summary: summary, ResyncPeriod: period})
}

func (s *listedKind) skipsRead(uid string) bool { return s.UnchangedInList(Key{UID: uid}, s) }

// newListedKind returns four objects, just after a list that their resyncs have relied on.
func newListedKind(t *testing.T) *listedKind {
	s := &listedKind{summaries: map[string]adapter.Summary{}, rechecked: map[string]bool{}, Instance: &Instance{
		Session: adapter.NewSession(nil, "", nil), spawn: func(task func(context.Context)) { go task(t.Context()) },
	}}
	s.reconcilers = s
	s.state.Store(&State{Epoch: 1})
	for id := range int64(4) {
		s.summaries[fmt.Sprint(id)] = adapter.Summary{ID: id, Version: 1}
	}
	for uid, summary := range s.summaries {
		s.track(uid, summary, period)
		NewWithT(t).Expect(s.skipsRead(uid)).To(BeFalse(), "nothing has been listed yet")
	}
	time.Sleep(period / 4)
	synctest.Wait()
	for uid := range s.summaries {
		NewWithT(t).Expect(s.skipsRead(uid)).To(BeTrue())
	}
	return s
}

func TestAResourceVersionIsKeptOnlyWhileNothingChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newListedKind(t)
		listAs := func(resourceVersion string) string {
			s.locked(func() { s.summaries["1"] = adapter.Summary{ID: 1, Version: 1, ResourceVersion: resourceVersion} })
			time.Sleep(period * 2 / 3)
			synctest.Wait()
			return s.ResourceVersion(Key{UID: "1"}, s)
		}
		g.Expect(listAs("100")).To(Equal("100"))
		s.locked(func() { g.Expect(s.rechecked).To(BeEmpty()) })
		g.Expect(listAs("200")).To(BeEmpty())
		s.locked(func() { g.Expect(s.rechecked).To(Equal(map[string]bool{"1": true})) })
	})
}

func TestAChangeIsRecheckedWithinItsPeriodWhateverBecomesOfTheList(t *testing.T) {
	for name, test := range map[string]struct {
		happen    func(*listedKind)
		rechecked []string
	}{
		"the list works":      {func(*listedKind) {}, []string{"0"}},
		"the list is refused": {func(s *listedKind) { s.locked(func() { s.refusal = errors.New("refused") }) }, []string{"0", "1", "2", "3"}},
		"too few remain": {func(s *listedKind) {
			s.track("2", adapter.Summary{}, 0)
			s.track("3", adapter.Summary{}, 0)
		}, []string{"0", "1"}},
		// Lists slow down with the second, which leaves the third uncovered until its turn.
		"the others get a longer period": {func(s *listedKind) {
			for _, uid := range []string{"1", "2", "3"} {
				s.track(uid, s.summaries[uid], time.Hour)
			}
		}, []string{"0", "3"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, s := NewWithT(t), newListedKind(t)
				s.locked(func() { s.summaries["0"] = adapter.Summary{Version: 2} })
				test.happen(s)
				time.Sleep(period * 4 / 5)
				s.locked(func() { g.Expect(slices.Sorted(maps.Keys(s.rechecked))).To(Equal(test.rechecked)) })
				g.Expect(s.skipsRead("0")).To(BeFalse())
			})
		})
	}
}

func TestOneFailedListCostsNoRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newListedKind(t)
		s.locked(func() { s.refusal = errors.New("refused") })
		time.Sleep(period*2/3 + time.Second)
		s.locked(func() { s.refusal = nil })
		time.Sleep(period / 10)
		s.locked(func() { NewWithT(t).Expect([]int{s.lists, len(s.rechecked)}).To(Equal([]int{3, 0})) })
	})
}

func TestOneShortResyncPeriodCausesNoFrequentLists(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newListedKind(t)
		s.track("0", s.summaries["0"], time.Second)
		time.Sleep(period / 2)
		s.locked(func() { g.Expect(s.lists).To(Equal(1)) })
		g.Expect([]bool{s.skipsRead("0"), s.skipsRead("1")}).To(Equal([]bool{false, true}))
	})
}

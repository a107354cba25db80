package instance

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"hashboard.dev/hashboard/internal/adapter"
)

// A list is worth its pages if it answers for this many objects, and for this share of all that it holds.
const minRoster, minRosterShare = 3, 0.1

// Enrolment is an object that was as it should be when it was last visited.
type Enrolment struct {
	UID   string
	Stamp adapter.Summary
	// Period is how soon a change to it must be noticed.
	Period time.Duration
	// Changed is called if a list shows it otherwise, or not at all.
	Changed func()
}

// rollCall checks the objects of one kind with a list, so that their resyncs need not read each.
type rollCall struct {
	lister adapter.Lister
	// repace says that the pace may have changed.
	repace chan struct{}

	mu     sync.Mutex
	roster map[string]*entry
	// periods counts the entries of each period.
	periods map[time.Duration]int
	// listed is how many objects the last list held, and called is when that began. It is zero after a failure.
	listed int
	called time.Time
}

type entry struct {
	Enrolment
	since, renewed time.Time
	// reliedOn means that a visit has left the object to the lists.
	reliedOn bool
}

func newRollCall(lister adapter.Lister) *rollCall {
	return &rollCall{lister: lister, repace: make(chan struct{}, 1), roster: map[string]*entry{}, periods: map[time.Duration]int{}}
}

// rollCallOf returns nil for a kind that can't be listed.
func (i *Instance) rollCallOf(remote adapter.Remote) *rollCall {
	lister, ok := remote.(adapter.Lister)
	if !ok || i.Session == nil {
		return nil
	}
	known, _ := i.rollCalls.Load(remote)
	if known == nil {
		var loaded bool
		if known, loaded = i.rollCalls.LoadOrStore(remote, newRollCall(lister)); !loaded {
			i.spawn(func(ctx context.Context) {
				known.(*rollCall).keepCalling(ctx, i.Session, func() bool { return i.State().Ready() })
			})
		}
	}
	return known.(*rollCall)
}

// Enrol has lists watch over an object, in place of any with that key. With a zero Stamp, it ends that.
func (i *Instance) Enrol(remote adapter.Remote, key string, e Enrolment) {
	r := i.rollCallOf(remote)
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if old := r.roster[key]; old != nil && old.Stamp == e.Stamp && old.Period == e.Period {
		old.renewed = time.Now()
		return
	}
	r.strike(key)
	if e.Stamp != (adapter.Summary{}) {
		r.roster[key] = &entry{Enrolment: e, since: time.Now(), renewed: time.Now()}
		r.periods[e.Period]++
		nudge(r.repace)
	}
}

// Vouches reports that an object is as it was enrolled, or else that a list will tell within its period.
func (i *Instance) Vouches(remote adapter.Remote, key string) bool {
	r := i.rollCallOf(remote)
	if r == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	e, pace := r.roster[key], r.pace()
	if e == nil || !e.coveredAt(pace) || time.Since(r.called) >= pace {
		return false
	}
	e.reliedOn = true
	return true
}

func (e *entry) coveredAt(pace time.Duration) bool { return pace != 0 && pace <= e.Period }

// handBack has the objects visited that relied on lists, and that lists at this pace no longer cover.
func (r *rollCall) handBack(pace time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.roster {
		if e.reliedOn && !e.coveredAt(pace) {
			e.reliedOn = false
			e.Changed()
		}
	}
}

func (r *rollCall) strike(key string) {
	if old := r.roster[key]; old != nil {
		if r.periods[old.Period]--; r.periods[old.Period] == 0 {
			delete(r.periods, old.Period)
		}
		delete(r.roster, key)
	}
}

// pace is the shortest period for which lists are worth it, or 0. One impatient dashboard sets no pace.
func (r *rollCall) pace() time.Duration {
	answered := 0
	for _, period := range slices.Sorted(maps.Keys(r.periods)) {
		if answered += r.periods[period]; answered >= minRoster && float64(answered) >= minRosterShare*float64(r.listed) {
			return period
		}
	}
	return 0
}

// These are shares of the pace. The first list comes ahead of the first resyncs. The last
// third of a period is left for a list, a second try at it, and the visits that follow.
const firstCall, nextCall, secondTry = 0.25, 2.0 / 3, 0.05

// keepCalling needs no lists while ready is false, as every object is visited when that ends.
func (r *rollCall) keepCalling(ctx context.Context, s *adapter.Session, ready func() bool) {
	var pace time.Duration
	for last, share := time.Now(), firstCall; ; {
		listed := s.Listed(r.lister)
		r.mu.Lock()
		r.listed = cmp.Or(r.listed, listed)
		before, succeeding := pace, !r.called.IsZero()
		pace = r.pace()
		r.mu.Unlock()
		if pace != before {
			r.handBack(pace)
		}

		var due <-chan time.Time
		if pace != 0 {
			due = time.After(time.Until(last.Add(time.Duration(share * float64(pace)))))
		}
		select {
		case <-ctx.Done():
			return
		case <-r.repace:
			continue
		case <-due:
		}
		switch share = nextCall; {
		case !ready(), r.call(ctx, s):
		case succeeding:
			share = secondTry
		default:
			r.handBack(0)
		}
		last = time.Now()
	}
}

func (r *rollCall) call(ctx context.Context, s *adapter.Session) (ok bool) {
	began := time.Now()
	stamps, err := r.lister.Summaries(ctx, s)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.called = (time.Time{}); err != nil || stamps == nil {
		return false
	}
	r.called, r.listed = began, len(stamps)
	for key, e := range r.roster {
		switch {
		case began.Sub(e.renewed) > 2*e.Period: // suspended, or gone without a trace
			r.strike(key)
		case e.since.Before(began) && stamps[e.UID] != e.Stamp:
			r.strike(key)
			e.Changed()
		}
	}
	return true
}

func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

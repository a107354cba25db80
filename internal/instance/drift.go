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

// A list is worth its requests if it replaces the reads of at least this many objects, and of this share of all that it lists.
const minCovered, minCoveredShare = 3, 0.1

// These are the waits before a list, as shares of the interval. The first list comes before the first resyncs. After that,
// the last third of an interval is left for the list, for a second try at it, and for the syncs that follow.
const firstScan, nextScan, secondTry = 0.25, 2.0 / 3, 0.05

// driftScanner checks all objects of one kind with a list, so that their resyncs need not read them one by one.
type driftScanner struct {
	lister  adapter.Lister
	recheck func(Key)
	// periodsChanged signals that the interval may have changed.
	periodsChanged chan struct{}

	mu      sync.Mutex
	objects map[Key]*scannedObject
	// periods counts the objects of each resync period.
	periods map[time.Duration]int
	// listed is how many objects the last list held. listedAt is when it began, and is zero after a failure.
	listed   int
	listedAt time.Time
}

type scannedObject struct {
	uid     string
	summary adapter.Summary
	period  time.Duration
	// since is when the summary was first tracked, and renewed is when a task last confirmed it.
	since, renewed time.Time
	// readSkipped means that a resync has relied on the lists instead of reading the object.
	readSkipped bool
}

func (o *scannedObject) coveredAt(interval time.Duration) bool {
	return interval != 0 && interval <= o.period
}

func newDriftScanner(lister adapter.Lister, recheck func(Key)) *driftScanner {
	return &driftScanner{
		lister: lister, recheck: recheck, periodsChanged: make(chan struct{}, 1),
		objects: map[Key]*scannedObject{}, periods: map[time.Duration]int{},
	}
}

func (d *driftScanner) track(key Key, object Object) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if old := d.objects[key]; old != nil && old.summary.SameObject(object.Summary) {
		if old.period == object.ResyncPeriod {
			old.renewed = time.Now()
			return
		}
		object.Summary = old.summary // a read shows no resourceVersion
	}
	d.remove(key)
	if object.Summary != (adapter.Summary{}) {
		d.objects[key] = &scannedObject{uid: object.UID, summary: object.Summary, period: object.ResyncPeriod, since: time.Now(), renewed: time.Now()}
		d.periods[object.ResyncPeriod]++
		signal(d.periodsChanged)
	}
}

// covers reports whether the lists are recent and frequent enough for an object. If so, it notes that the object relies on them.
func (d *driftScanner) covers(key Key) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	object, interval := d.objects[key], d.interval()
	if object == nil || !object.coveredAt(interval) || time.Since(d.listedAt) >= interval {
		return false
	}
	object.readSkipped = true
	return true
}

func (d *driftScanner) resourceVersion(key Key) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if object := d.objects[key]; object != nil {
		return object.summary.ResourceVersion
	}
	return ""
}

// remove needs the lock held.
func (d *driftScanner) remove(key Key) {
	if old := d.objects[key]; old != nil {
		if d.periods[old.period]--; d.periods[old.period] == 0 {
			delete(d.periods, old.period)
		}
		delete(d.objects, key)
	}
}

// interval is the shortest resync period for which lists are worth their requests, or 0. A few
// objects with a short period must not cause frequent lists of all. It needs the lock held.
func (d *driftScanner) interval() time.Duration {
	covered := 0
	for _, period := range slices.Sorted(maps.Keys(d.periods)) {
		if covered += d.periods[period]; covered >= minCovered && float64(covered) >= minCoveredShare*float64(d.listed) {
			return period
		}
	}
	return 0
}

// run lists until ctx ends. It skips the lists while ready is false, because every object is synced when Grafana is back.
func (d *driftScanner) run(ctx context.Context, s *adapter.Session, ready func() bool) {
	var interval time.Duration
	for last, share := time.Now(), firstScan; ; {
		listed := s.Listed(d.lister)
		d.mu.Lock()
		d.listed = cmp.Or(d.listed, listed)
		before, lastSucceeded := interval, !d.listedAt.IsZero()
		interval = d.interval()
		d.mu.Unlock()
		if interval != before {
			d.recheckUncovered(interval)
		}

		var due <-chan time.Time
		if interval != 0 {
			due = time.After(time.Until(last.Add(time.Duration(share * float64(interval)))))
		}
		select {
		case <-ctx.Done():
			return
		case <-d.periodsChanged:
			continue
		case <-due:
		}
		switch share = nextScan; {
		case !ready(), d.scan(ctx, s):
		case lastSucceeded:
			share = secondTry
		default:
			d.recheckUncovered(0)
		}
		last = time.Now()
	}
}

// recheckUncovered has those objects read that relied on the lists, and that lists at this interval no longer cover.
func (d *driftScanner) recheckUncovered(interval time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for key, object := range d.objects {
		if object.readSkipped && !object.coveredAt(interval) {
			object.readSkipped = false
			d.recheck(key)
		}
	}
}

// scan lists once, and has each object rechecked that the list shows differently or not at all.
func (d *driftScanner) scan(ctx context.Context, s *adapter.Session) (ok bool) {
	began := time.Now()
	summaries, err := d.lister.Summaries(ctx, s)

	d.mu.Lock()
	defer d.mu.Unlock()
	if d.listedAt = (time.Time{}); err != nil || summaries == nil {
		return false
	}
	d.listedAt, d.listed = began, len(summaries)
	for key, object := range d.objects {
		switch listed := summaries[object.uid]; {
		case began.Sub(object.renewed) > 2*object.period: // the resource is suspended or gone
			d.remove(key)
		case listed == object.summary, listed.SameObject(object.summary) && object.summary.ResourceVersion == "":
			object.summary = listed
		case object.since.Before(began):
			d.remove(key)
			d.recheck(key)
		}
	}
	return true
}

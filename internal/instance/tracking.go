package instance

import (
	"context"
	"time"

	"hashboard.dev/hashboard/internal/adapter"
)

// Object is what a task has found out about its object in Grafana.
type Object struct {
	Remote adapter.Remote
	UID    string
	// Exists means that the task saw or wrote the object. Held means that it is the resource's own, and not merely used.
	Exists, Held bool
	// Summary is what a list shows while the object is as wanted. It is zero if lists can't tell.
	Summary adapter.Summary
	// ResyncPeriod is how soon a change to the object must be noticed.
	ResyncPeriod time.Duration
}

// Track has the instance look out for a wipe and for drift, and call Reconcilers.Recheck
// with key if the object may have changed.
func (i *Instance) Track(key Key, object Object) {
	if object.Exists {
		i.wipes.track(key, object)
	}
	if scanner := i.scannerOf(object.Remote); scanner != nil {
		scanner.track(key, object)
	}
}

// Untrack is for an object that is about to be removed, which would otherwise look like lost data.
func (i *Instance) Untrack(key Key, remote adapter.Remote, uid string) {
	i.wipes.untrack(remote, uid)
	if scanner, started := i.scanners.Load(remote); started {
		scanner.(*driftScanner).track(key, Object{})
	}
}

// UnchangedInList reports that a resync need not read the object: the last list
// showed it unchanged, and the next one comes within the resync period.
func (i *Instance) UnchangedInList(key Key, remote adapter.Remote) bool {
	scanner := i.scannerOf(remote)
	return scanner != nil && scanner.covers(key)
}

// ResourceVersion returns the resourceVersion that the object had after its last task. It is "" until a list or a save has shown it.
func (i *Instance) ResourceVersion(key Key, remote adapter.Remote) string {
	if scanner := i.scannerOf(remote); scanner != nil {
		return scanner.resourceVersion(key)
	}
	return ""
}

// scannerOf returns the kind's driftScanner, and starts it on first use. It returns nil for a kind that can't be listed.
func (i *Instance) scannerOf(remote adapter.Remote) *driftScanner {
	lister, ok := remote.(adapter.Lister)
	if !ok || i.Session == nil {
		return nil
	}
	known, loaded := i.scanners.Load(remote)
	if !loaded {
		known, loaded = i.scanners.LoadOrStore(remote, newDriftScanner(lister, i.reconcilers.Recheck))
	}
	scanner := known.(*driftScanner)
	if !loaded {
		i.spawn(func(ctx context.Context) { scanner.run(ctx, i.Session, func() bool { return i.State().Ready() }) })
	}
	return scanner
}

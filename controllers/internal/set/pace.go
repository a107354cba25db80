package set

import (
	"sync"
	"time"
)

const (
	// A set that is up to date has a short delay, because it must soon stop reporting the previous release as Ready.
	delayWhileUpToDate = 100 * time.Millisecond
	// While a set has work to do, the delay grows with its size, because so does the cost of a comparison.
	delayWhileBusy, delayPerMember = 250 * time.Millisecond, time.Millisecond
	// maxDelays is how many delays a comparison may wait for members that keep reporting.
	maxDelays = 5
)

// pace decides how long a set's reconcile waits, so that one comparison of all members serves many changes.
type pace struct {
	mu sync.Mutex
	// membersWhileBusy is the number of members, or 0 if the set is up to date and all of them are ready.
	membersWhileBusy int
	// comparedAt is when the last comparison ended, and version is the set's resourceVersion after it.
	comparedAt time.Time
	version    uint64

	memberChangedAt time.Time
	// sourceChanged means that something other than a member has changed since the last reconcile began.
	sourceChanged bool
}

// changed notes a change, and returns how long its reconcile is to be delayed.
func (p *pace) changed(ofMember bool, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ofMember {
		p.memberChangedAt = now
	} else {
		p.sourceChanged = true
	}
	return p.delay()
}

// begin returns how much longer a reconcile is to wait, or 0 if it begins now. It waits for a pause in the members' reports, as
// in the first sync of a large set. A set doesn't wait if it or a source has changed, or while its status says that it is ready.
func (p *pace) begin(version uint64, ready bool, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	wait := min(p.memberChangedAt.Add(p.delay()).Sub(now), p.comparedAt.Add(maxDelays*p.delay()).Sub(now))
	if wait > 0 && !ready && !p.sourceChanged && version <= p.version {
		return wait
	}
	p.sourceChanged = false
	return 0
}

func (p *pace) setBusy(members int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.membersWhileBusy = members
}

func (p *pace) compared(version uint64, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.comparedAt, p.version = now, version
}

// delay needs the lock held.
func (p *pace) delay() time.Duration {
	if p.membersWhileBusy == 0 {
		return delayWhileUpToDate
	}
	return delayWhileBusy + delayPerMember*time.Duration(p.membersWhileBusy)
}

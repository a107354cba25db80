package controllers

import (
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
)

// visit is the latest work on one place.
type visit struct {
	place  ownership.Target
	record api.InstanceStatus
	// answers is the declaration that record is the outcome of.
	answers declared
	// syncedOn is the latest sync-now request from before the job that made record.
	syncedOn syncRequest
	err      error

	// asked is what the latest job was given. It is pending until that job is done.
	asked   errand
	pending bool
	since   time.Time
	urgent  bool
	// repeated means that the job before had the same errand.
	repeated bool
	// turn is set while a ticket waits for its job.
	turn chan instance.Job
	// changed is when the operator saw the change that Grafana has yet to accept.
	changed time.Time
	// conflicted is when the place was last found to have passed into conflict.
	conflicted time.Time

	// firstTry is when this process first tried to leave the place.
	firstTry time.Time

	failures int
	due      time.Time
}

// declared tells one state of a resource and its content from another.
type declared struct {
	generation   int64
	digest, seal string
}

// errand is all that a visit depends on. A place is visited when it changes, or when due.
type errand struct {
	declared
	folder  string
	epoch   uint64
	doubts  int64
	syncNow syncRequest
	leaving time.Time
	policy  api.DeletionPolicy
}

// cancelVisits keeps queued jobs from starting, and running ones from starting another write.
func (m *memory) cancelVisits() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, v := range m.visits {
		v.cancel()
	}
}

// failedToLeave tells a removal's error from one that is left over from a sync.
func (v visit) failedToLeave() bool { return v.err != nil && v.answers == declared{} }

func (v *visit) cancel() {
	v.asked, v.pending = errand{}, false
	v.endTurn()
}

func blankRecord(place ownership.Target) api.InstanceStatus {
	return api.InstanceStatus{Name: place.Grafana, UID: place.UID}
}

// ensureVisit needs m.mu held.
func (m *memory) ensureVisit(place ownership.Target) *visit {
	if i := slices.IndexFunc(m.visits, func(v *visit) bool { return v.place == place }); i >= 0 {
		return m.visits[i]
	}
	v := &visit{place: place, record: blankRecord(place)}
	m.visits = append(m.visits, v)
	return v
}

func (m *memory) withVisit(place ownership.Target, use func(*visit)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	use(m.ensureVisit(place))
}

// visitOf returns a copy.
func (m *memory) visitOf(place ownership.Target) (copied visit) {
	m.withVisit(place, func(v *visit) { copied = *v })
	return copied
}

// keepVisits drops the visits of places that are no longer claimed.
func (m *memory) keepVisits(claims []ownership.Claim) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.visits = slices.DeleteFunc(m.visits, func(v *visit) bool {
		unclaimed := !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return c.Target == v.place })
		if unclaimed {
			v.cancel()
		}
		return unclaimed
	})
}

func (m *memory) anyPending() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.visits, func(v *visit) bool { return v.pending })
}

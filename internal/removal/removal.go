// Package removal decides whether something that is no longer declared may be removed.
// It is pure. A set's members and every kind of object in Grafana go through Decide.
package removal

import (
	"slices"
	"time"
)

// Cause is why something would be removed. Its text goes into Events and the log.
type Cause string

const (
	ResourceDeleted     Cause = "its resource was deleted"
	KeyLeftSet          Cause = "its set no longer declares it"
	KeyRemovalConfirmed Cause = "its set no longer declares it, and the removal was confirmed"
	UIDChanged          Cause = "its resource now declares another uid"
	UIDChangedBack      Cause = "its resource went back to its earlier uid"
	InstanceUnmatched   Cause = "its resource no longer selects this Grafana"
	// MassApproved is for an object whose resource was deleted while the removal was held.
	MassApproved Cause = "its resource is gone, and the mass removal was confirmed or its delay has passed"

	// These causes delete a resource, but leave its object in Grafana.
	Uninstalled   Cause = "a CustomResourceDefinition of Hashboard is being deleted"
	StillDeclared Cause = "its set still declares it"
	SetMissing    Cause = "its set did not ask for the removal, and is gone or was restored"
	// OnlyMirrorDeleted is for a resource that stands for an object of grafana-operator's, which is what declares it.
	OnlyMirrorDeleted Cause = "its resource is a mirror, and only deleting the original while Hashboard serves it removes anything"
)

// Removes reports whether the cause can lead to a removal at all.
func (c Cause) Removes() bool {
	return c != Uninstalled && c != StillDeclared && c != SetMissing && c != OnlyMirrorDeleted
}

// MayBeHeld reports whether removals with this cause count towards a mass removal. Removals that a user explicitly
// asked for count only under spec.removalGuard.
func (c Cause) MayBeHeld(guarded bool) bool {
	asked := c == ResourceDeleted || c == KeyRemovalConfirmed || c == UIDChangedBack
	return c.Removes() && (guarded || !asked)
}

const (
	// maxSmallRemoval is the number of removals that is never a mass removal, even if no other objects remain.
	maxSmallRemoval = 5
	// maxWaitForApply limits the wait for an apply to finish, so constant changes cannot delay a removal for ever.
	maxWaitForApply = 10 * time.Minute
)

// Batch is all the removals that are pending together, in one set or in one Grafana.
type Batch struct {
	// Size is the number of pending removals, out of Total objects.
	Size, Total int
	// SettledAt is when the apply that caused the removals counts as finished. Deciding earlier would let a mass
	// removal through a few objects at a time.
	SettledAt time.Time
}

// IsMass reports whether more than five objects, and more than half of all, would be removed.
func (b Batch) IsMass() bool { return b.Size > maxSmallRemoval && 2*b.Size > b.Total }

// State is what a status records about a removal. A hold has to be stored, because a revert in progress shrinks the
// batch until it no longer counts as a mass removal.
type State int

const (
	Unlisted State = iota
	Held
	// Approved removals were confirmed, or have waited long enough.
	Approved
	// Delegated removals are carried out from the Grafana resource's status, so their own resource can be deleted.
	Delegated
)

// Facts is all that Decide needs to know about one removal.
type Facts struct {
	Cause Cause
	// Since is when the removal began to wait. Grace is the time allowed for a successor or a revert to arrive.
	Since time.Time
	Grace time.Duration

	// Batch is zero for a removal that loses nothing, such as a hand-over.
	Batch   Batch
	Guarded bool
	State   State

	// TakenOver means that another resource already holds the object, so the removal only drops a claim.
	TakenOver bool
	// AwaitsReplacement means that the object that replaces this one does not exist yet.
	AwaitsReplacement bool
	// AwaitsOthers means that another resource has yet to store its claims, or must be removed first.
	AwaitsOthers bool
	// WaitForOthers limits the wait for those resources.
	WaitForOthers time.Duration
}

// Action is what to do about a removal.
type Action int

const (
	Wait Action = iota
	// Hold records the removal in a status, where it waits to be approved or reverted.
	Hold
	// Keep abandons the removal. The object stays in Grafana with its ownership mark.
	Keep
	Remove
)

// Decision is an action. Until is set for a wait that ends at a known time.
type Decision struct {
	Action Action
	Until  time.Time
}

// Decide says whether a removal goes ahead now.
func Decide(f Facts, now time.Time) Decision {
	if f.Cause == Uninstalled || f.State == Delegated {
		return Decision{Action: Keep}
	}
	// Another resource holds the object, so nothing is lost. Waiting would keep this
	// resource terminating, and a revert can't create it again until it is gone.
	if f.TakenOver && f.Cause.Removes() && f.State == Unlisted {
		return Decision{Action: Remove}
	}
	if f.Cause.MayBeHeld(f.Guarded) && f.State != Approved {
		settledAt := slices.MinFunc([]time.Time{f.Batch.SettledAt, f.Since.Add(maxWaitForApply)}, time.Time.Compare)
		switch {
		case f.State == Held:
			return Decision{Action: Hold}
		case f.Batch.Total > maxSmallRemoval && now.Before(settledAt):
			return Decision{Wait, settledAt}
		case f.Batch.IsMass():
			return Decision{Action: Hold}
		}
	}
	switch {
	case now.Before(f.Since.Add(f.Grace)):
		return Decision{Wait, f.Since.Add(f.Grace)}
	case !f.Cause.Removes():
		return Decision{Action: Keep}
	case f.AwaitsReplacement:
		return Decision{Action: Wait}
	case f.AwaitsOthers && now.Before(f.Since.Add(f.WaitForOthers)):
		return Decision{Wait, f.Since.Add(f.WaitForOthers)}
	}
	return Decision{Action: Remove}
}

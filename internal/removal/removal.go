// Package removal decides whether something that is no longer declared may be removed.
// It is pure. A set's members and every kind of object in Grafana go through Decide.
package removal

import (
	"slices"
	"time"
)

// Cause is why something would be removed. Its text goes into Events and the log.
type Cause string

// The causes.
const (
	ResourceDeleted   Cause = "its resource was deleted"
	KeyLeftSet        Cause = "its set no longer declares it"
	KeyRemovalAsked   Cause = "its set no longer declares it, and the removal was confirmed"
	UIDChanged        Cause = "its resource now declares another uid"
	UIDChangedBack    Cause = "its resource went back to its earlier uid"
	InstanceUnmatched Cause = "its resource no longer selects this Grafana"
	// MassApproved is for an object whose resource was deleted while the removal was held.
	MassApproved Cause = "its resource is gone, and the mass removal was confirmed or its delay has passed"

	// These delete a resource, and say nothing about what Grafana should hold.
	Uninstalled   Cause = "a CustomResourceDefinition of Hashboard is being deleted"
	StillDeclared Cause = "its set still declares it"
	SetMissing    Cause = "its set did not ask for the removal, and is gone or was restored"
)

// Removes reports whether the cause can lead to a removal at all.
func (c Cause) Removes() bool { return c != Uninstalled && c != StillDeclared && c != SetMissing }

// MayBeHeld reports whether removals with this cause count towards a mass removal.
// Those that someone asked for count only under a guard.
func (c Cause) MayBeHeld(guarded bool) bool {
	asked := c == ResourceDeleted || c == KeyRemovalAsked || c == UIDChangedBack
	return c.Removes() && (guarded || !asked)
}

const (
	// smallLoss is how many may go unquestioned, however few there are.
	smallLoss = 5
	// maxWaitForApply keeps an endless stream of changes from putting a small removal off for ever.
	maxWaitForApply = 10 * time.Minute
)

// Batch is all the removals that are pending together, in one set or in one Grafana.
type Batch struct {
	// Size of Total would be removed.
	Size, Total int
	// SettledAt is when the apply behind them counts as finished. Judged any sooner,
	// a large loss could go through a few at a time.
	SettledAt time.Time
}

// IsMass reports that more than five would go, and more than half.
func (b Batch) IsMass() bool { return b.Size > smallLoss && 2*b.Size > b.Total }

// State is what a status says about a removal. A hold is stored so that it outlasts
// the mass removal: while a revert is applied, fewer and fewer are missing.
type State int

// The states.
const (
	Unlisted State = iota
	Held
	// Approved removals were confirmed, or have waited long enough.
	Approved
	// Delegated removals are carried out from the Grafana's status, so their resource can go.
	Delegated
)

// Facts is all that Decide needs to know about one removal.
type Facts struct {
	Cause Cause
	// Since is when the wait began, and Grace how long a successor or a revert may take.
	Since time.Time
	Grace time.Duration

	// Batch is zero for a removal that loses nothing, such as a hand-over.
	Batch   Batch
	Guarded bool
	State   State

	// AwaitsReplacement means that what may take its place is not there yet.
	AwaitsReplacement bool
	// AwaitsOthers means that some resource has yet to say what it wants, or must be removed first.
	AwaitsOthers bool
	// WaitForOthers is the longest that they are waited for.
	WaitForOthers time.Duration
}

// Action is what to do about a removal.
type Action int

// The actions.
const (
	Wait Action = iota
	// Hold waits for the removal to be approved or undone, and has it recorded.
	Hold
	// Keep gives the removal up. The object stays as it is, still marked as ours.
	Keep
	Remove
)

// Decision is an action and, for a wait that ends by itself, when it does.
type Decision struct {
	Action Action
	Until  time.Time
}

// Decide says whether a removal goes ahead now.
func Decide(f Facts, now time.Time) Decision {
	if f.Cause == Uninstalled || f.State == Delegated {
		return Decision{Action: Keep}
	}
	if f.Cause.MayBeHeld(f.Guarded) && f.State != Approved {
		settledAt := slices.MinFunc([]time.Time{f.Batch.SettledAt, f.Since.Add(maxWaitForApply)}, time.Time.Compare)
		switch {
		case f.State == Held:
			return Decision{Action: Hold}
		case f.Batch.Total > smallLoss && now.Before(settledAt):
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

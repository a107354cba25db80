package converge

import (
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

// Two clusters with the same owner ID each take the other's objects for their own. A rebuilt cluster
// has to do exactly that, so the mark alone cannot tell the two cases apart. A second cluster is
// detected when it writes to an object that a resource of this cluster holds.

const (
	// rewritePause is how long the other cluster's version stays before this cluster writes its own again. Writing does
	// not stop altogether, because the other cluster may be an old one that is about to be shut down.
	rewritePause = 10 * time.Minute
	// sharedOwnerWarningPeriod is how long the warning outlasts the other cluster's last known write.
	sharedOwnerWarningPeriod = 3 * rewritePause
)

// writtenByAnother reports whether another resource with the same owner ID has written to the object since the record.
func writtenByAnother(live *adapter.Live, record api.InstanceStatus, writer string) bool {
	mark := live.Mark
	if mark == nil || mark.Released || mark.Owner != record.OwnerID || mark.Writer == "" || mark.Writer == writer || mark.Writer == record.Writer {
		return false
	}
	// A lower version means that Grafana's database was restored from a backup.
	return live.Version == 0 || live.Version > record.Version || live.ID != record.ID
}

// writtenByOtherCluster reports whether such a write came from a resource in another cluster.
func (o observation) writtenByOtherCluster() bool {
	return o.live != nil && writtenByAnother(o.live, o.record, o.want.Writer) && o.record.OwnerID == o.want.Owner &&
		(o.live.Mark.Resource == o.want.Resource || o.holder == HolderGone || o.holder == HolderNotAllowed)
}

// pausesWrite reports whether to leave the other cluster's version for now. A change of source is always written at once.
func (o observation) pausesWrite(now time.Time) bool {
	return o.writtenByOtherCluster() && contestedWithin(o.record, rewritePause, now) && recorded(o.record, o.want) && !sameSource(*o.live.Mark, o.want)
}

func contestedWithin(record api.InstanceStatus, period time.Duration, now time.Time) bool {
	at, err := time.Parse(time.RFC3339, record.ContestedAt)
	return err == nil && now.Sub(at) < period
}

func sharedOwnerError(o observation) error {
	return fault.New(api.ReasonSharedOwnerID,
		"another cluster with the same owner ID, %q, also writes %s %s; give each cluster's Grafana resource its own spec.ownerID",
		o.want.Owner, o.noun, o.want.UID)
}

// warnOfSharedOwner adds the warning to the result of a sync after which the resource holds its object.
func warnOfSharedOwner(result Result, o observation, now time.Time) Result {
	switch {
	case result.Err != nil || !result.Record.Held():
		return result
	case o.writtenByOtherCluster():
		result.Record.ContestedAt = now.UTC().Format(time.RFC3339)
		result = result.withEvent(api.ReasonSharedOwnerID, "%v", sharedOwnerError(o))
	case contestedWithin(o.record, sharedOwnerWarningPeriod, now) && o.record.OwnerID == o.want.Owner:
		result.Record.ContestedAt = o.record.ContestedAt
	default:
		result.Record.ContestedAt = ""
		return result
	}
	if result.Record.Message != "" {
		result.Record.Message += "; "
	}
	result.Record.Message += sharedOwnerError(o).Error()
	return result
}

package converge

import (
	"fmt"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

// Two clusters with one owner ID each take the other's work for their own. A rebuilt cluster
// must do just that, so the mark alone can't tell them apart. What gives a second cluster away
// is that it writes to an object while a resource of this cluster holds it.

const (
	// rewritePause is how long the other cluster's version stays before ours is written again.
	// Writing does go on, since that cluster may be an old one that is about to be shut down.
	rewritePause = 10 * time.Minute
	// sharedOwnerWarningPeriod is how long the warning outlasts the other cluster's last known write.
	sharedOwnerWarningPeriod = 3 * rewritePause
)

// writtenByAnother reports whether some other resource with our owner ID has written to an object since the record.
func writtenByAnother(live *adapter.Live, record api.InstanceStatus, writer string) bool {
	mark := live.Mark
	if mark == nil || mark.Released || mark.Owner != record.OwnerID || mark.Writer == "" || mark.Writer == writer || mark.Writer == record.Writer {
		return false
	}
	// A version that went down comes from a backup of Grafana's database.
	return live.Version == 0 || live.Version > record.Version || live.ID != record.ID
}

// writtenByOtherCluster reports whether that other resource is in another cluster.
func (o observation) writtenByOtherCluster() bool {
	return o.live != nil && writtenByAnother(o.live, o.record, o.want.Writer) && o.record.OwnerID == o.want.Owner &&
		(o.live.Mark.Resource == o.want.Resource || o.holder == HolderGone || o.holder == HolderShutOut)
}

// pausesWrite reports whether to leave the other cluster's version in place for now. An edit never waits.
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

// warnOfSharedOwner adds the warning to a visit that left the resource holding its object.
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
	result.Record.Message += fmt.Sprint(sharedOwnerError(o))
	return result
}

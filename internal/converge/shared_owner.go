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
	// takeBackPause is how long the other cluster's version stays before ours is written again.
	// Writing does go on, since that cluster may be an old one that is about to be shut down.
	takeBackPause = 10 * time.Minute
	// sharedOwnerMemory is how long the warning outlasts the other cluster's last known write.
	sharedOwnerMemory = 3 * takeBackPause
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

// contested reports whether that other resource is in another cluster.
func (f facts) contested() bool {
	return f.live != nil && writtenByAnother(f.live, f.record, f.want.Writer) && f.record.OwnerID == f.want.Owner &&
		(f.live.Mark.Resource == f.want.Resource || f.holder == HolderGone || f.holder == HolderShutOut)
}

// pauses reports whether to leave the other cluster's version in place for now. An edit never waits.
func (f facts) pauses(now time.Time) bool {
	return f.contested() && contestedWithin(f.record, takeBackPause, now) && recorded(f.record, f.want) && !sameSource(*f.live.Mark, f.want)
}

func contestedWithin(record api.InstanceStatus, period time.Duration, now time.Time) bool {
	at, err := time.Parse(time.RFC3339, record.ContestedAt)
	return err == nil && now.Sub(at) < period
}

func sharedOwnerID(f facts) error {
	return fault.New(api.ReasonSharedOwnerID,
		"another cluster with the same owner ID, %q, also writes %s %s; give each cluster's Grafana resource its own spec.ownerID",
		f.want.Owner, f.noun, f.want.UID)
}

// warnOfSharedOwner adds the warning to a visit that left the resource holding its object.
func warnOfSharedOwner(o Result, f facts, now time.Time) Result {
	switch {
	case o.Err != nil || !o.Record.Held():
		return o
	case f.contested():
		o.Record.ContestedAt = now.UTC().Format(time.RFC3339)
		o = o.telling(api.ReasonSharedOwnerID, "%v", sharedOwnerID(f))
	case contestedWithin(f.record, sharedOwnerMemory, now) && f.record.OwnerID == f.want.Owner:
		o.Record.ContestedAt = f.record.ContestedAt
	default:
		o.Record.ContestedAt = ""
		return o
	}
	if o.Record.Message != "" {
		o.Record.Message += "; "
	}
	o.Record.Message += fmt.Sprint(sharedOwnerID(f))
	return o
}

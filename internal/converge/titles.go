package converge

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

// hasUnexplainedTitleConflict reports a title that is taken, and not by a resource that is known.
func hasUnexplainedTitleConflict(record api.InstanceStatus) bool {
	return record.Reason == api.ReasonTitleConflict && record.TitleHeldBy == ""
}

// waitForTitle is for a title that another object has. If a resource holds that object, the record
// says so. Resources that wait for each other's titles would wait for ever, so the one that sees
// this gives up its own title. Only their statuses are shared, so it works between shards too.
func (y syncing) waitForTitle(ctx context.Context, titled adapter.Titled, write adapter.Write, record *api.InstanceStatus, conflict error) error {
	uid, err := titled.Namesake(ctx, y.session, write.Mark.Folder)
	if uid == "" || err != nil {
		return conflict // it says more than a failed search would
	}
	holder, err := y.holderOf(ctx, uid)
	if holder == nil || err != nil {
		return conflict
	}
	record.TitleHeldBy = uid
	conflict = fault.New(api.ReasonTitleConflict,
		"this Grafana allows the name only once, and %s has it for %s %s; give one of the two another", holder.Resource, y.Remote.Noun(), uid)

	own := write.Live
	if own == nil || own.Mark == nil || own.Mark.Resource != y.Resource || strings.HasSuffix(own.Title, asideSuffix(own)) {
		return conflict
	}
	if awaited, err := y.isAwaitedBy(ctx, holder); !awaited || err != nil {
		return conflict
	}
	if err := y.setAside(ctx, titled, own); err != nil {
		return err
	}
	record.Digest = "" // the change of status has the others try again
	return conflict
}

// isAwaitedBy reports whether a resource waits for this one's title, directly or through others.
func (y syncing) isAwaitedBy(ctx context.Context, other *Rival) (awaited bool, err error) {
	for seen := sets.New(""); other != nil && !seen.Has(other.Record.TitleHeldBy); {
		uid := other.Record.TitleHeldBy
		if seen.Insert(uid); uid == y.uid() {
			return true, nil
		}
		other, err = y.holderOf(ctx, uid)
	}
	return false, err
}

// holderOf returns the other resource that holds the object with this uid, or nil.
func (y syncing) holderOf(ctx context.Context, uid string) (*Rival, error) {
	rivals, err := y.Peers.Rivals(ctx, y.session, uid)
	if i := slices.IndexFunc(rivals, func(r Rival) bool { return r.Record.Held() }); i >= 0 {
		return &rivals[i], err
	}
	return nil, err
}

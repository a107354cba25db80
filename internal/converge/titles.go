package converge

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

// put writes a model. A new uid is created before the old one is removed, so
// where Grafana allows a title only once, the old one has to give it up first.
func (s syncer) put(ctx context.Context, model adapter.Model, write adapter.Write, record *api.InstanceStatus) (*adapter.Live, error) {
	written, err := model.Put(ctx, s.session, write)
	titled, ok := model.(adapter.Titled)
	if _, inPart := errors.AsType[adapter.PartError](err); !ok || inPart || fault.Reason(err) != api.ReasonTitleConflict {
		return written, err
	}
	old, findErr := s.predecessorTitled(ctx, titled.Title(), write.Mark)
	if findErr != nil {
		return nil, findErr
	} else if old == nil {
		return nil, s.waitForTitle(ctx, titled, write, record, err)
	}
	if err := s.releaseTitle(ctx, titled, old); err != nil {
		return nil, err
	}
	return model.Put(ctx, s.session, write)
}

// releaseTitle has an object that the resource holds give up its title.
func (s syncer) releaseTitle(ctx context.Context, titled adapter.Titled, live *adapter.Live) error {
	if err := s.stillWanted(); err != nil {
		return err
	}
	// With no digest it is written anew if it is wanted again, whatever the drift policy.
	mark := *live.Mark
	mark.Digest = ""
	return titled.Retitle(ctx, s.session, live, mark, adapter.ReplacedTitle(live))
}

// predecessorTitled returns the object in the way, if the resource holds it and is leaving it.
func (s syncer) predecessorTitled(ctx context.Context, title string, want ownership.Mark) (*adapter.Live, error) {
	for _, record := range s.Replaces {
		old, err := s.Remote.Observe(ctx, s.session, record)
		if err != nil {
			return nil, err
		}
		if restoreMark(old, record, s.Resource); old == nil || old.Provisioned || old.Mark == nil || old.Mark.Released {
			continue
		}
		if old.Mark.Owner == want.Owner && old.Mark.Resource == want.Resource && old.Title == title && old.FolderUID == want.Folder {
			return old, nil
		}
	}
	return nil, nil
}

// hasUnexplainedTitleConflict reports a title that is taken, and not by a resource that is known.
func hasUnexplainedTitleConflict(record api.InstanceStatus) bool {
	return record.Reason == api.ReasonTitleConflict && record.TitleHeldBy == ""
}

// waitForTitle is for a title that another object has. If a resource holds that object, the record
// says so. Resources that wait for each other's titles would wait for ever, so the one that sees
// this gives up its own title. Only their statuses are shared, so it works between shards too.
func (s syncer) waitForTitle(ctx context.Context, titled adapter.Titled, write adapter.Write, record *api.InstanceStatus, conflict error) error {
	uid, err := titled.FindByTitle(ctx, s.session, write.Mark.Folder)
	if uid == "" || err != nil {
		return conflict // it says more than a failed search would
	}
	holder, err := s.holderOf(ctx, uid)
	if holder == nil || err != nil {
		return conflict
	}
	record.TitleHeldBy = uid
	conflict = fault.New(api.ReasonTitleConflict,
		"this Grafana allows the name only once, and %s has it for %s %s; give one of the two another", holder.Resource, s.Remote.Noun(), uid)

	own := write.Live
	if own == nil || own.Mark == nil || own.Mark.Resource != s.Resource || strings.HasSuffix(own.Title, adapter.ReplacedSuffix(own)) {
		return conflict
	}
	if awaited, err := s.isAwaitedBy(ctx, holder); !awaited || err != nil {
		return conflict
	}
	if err := s.releaseTitle(ctx, titled, own); err != nil {
		return err
	}
	record.Digest = "" // the change of status has the others try again
	return conflict
}

// isAwaitedBy reports whether a resource waits for this one's title, directly or through others.
func (s syncer) isAwaitedBy(ctx context.Context, other *Rival) (awaited bool, err error) {
	for seen := sets.New(""); other != nil && !seen.Has(other.Record.TitleHeldBy); {
		uid := other.Record.TitleHeldBy
		if seen.Insert(uid); uid == s.uid() {
			return true, nil
		}
		other, err = s.holderOf(ctx, uid)
	}
	return false, err
}

// holderOf returns the other resource that holds the object with this uid, or nil.
func (s syncer) holderOf(ctx context.Context, uid string) (*Rival, error) {
	rivals, err := s.Peers.Rivals(ctx, s.session, uid)
	if i := slices.IndexFunc(rivals, func(r Rival) bool { return r.Record.Held() }); i >= 0 {
		return &rivals[i], err
	}
	return nil, err
}

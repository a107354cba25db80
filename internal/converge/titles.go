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

// put writes a model. When a resource's uid changes, the new object is created before the old one is removed.
// If Grafana allows a title only once, the old object therefore has to be retitled first.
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

// releaseTitle retitles an object that the resource holds, so that another object can have the title.
func (s syncer) releaseTitle(ctx context.Context, titled adapter.Titled, live *adapter.Live) error {
	if err := s.stillWanted(); err != nil {
		return err
	}
	// Without a digest, the object is rewritten if it is ever declared again, whatever the drift policy.
	mark := *live.Mark
	mark.Digest = ""
	return titled.Retitle(ctx, s.session, live, mark, adapter.ReplacedTitle(live))
}

// predecessorTitled returns the object that has the title, if the resource holds that object and is removing it.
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

// hasUnexplainedTitleConflict reports that the title is taken, and that no resource is known to hold the object that has it.
func hasUnexplainedTitleConflict(record api.InstanceStatus) bool {
	return record.Reason == api.ReasonTitleConflict && record.TitleHeldBy == ""
}

// waitForTitle handles a title that another object has. If a resource holds that object, its uid goes into the
// record. Resources that want each other's titles would wait for ever, so a resource that detects such a cycle
// releases its own title. The detection reads only statuses, so it works across shards.
func (s syncer) waitForTitle(ctx context.Context, titled adapter.Titled, write adapter.Write, record *api.InstanceStatus, conflict error) error {
	uid, err := titled.FindByTitle(ctx, s.session, write.Mark.Folder)
	if uid == "" || err != nil {
		return conflict // the conflict is more useful to the user than the search's error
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
	record.Digest = "" // this change of status enqueues the resources that wait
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

package converge

import (
	"context"
	"errors"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

// AsideTitle is for an object that has to make room for its successor.
func AsideTitle(live *adapter.Live) string {
	const room = 95 // a library panel's name has at most 150 characters, and a uid 40
	return fault.Clip(live.Title, room) + asideSuffix(live)
}

func asideSuffix(live *adapter.Live) string { return " (replaced, " + live.UID + ")" }

// put writes a model. A new uid is created before the old one is removed, so
// where Grafana allows a title only once, the old one has to give it up first.
func (y syncing) put(ctx context.Context, model adapter.Model, write adapter.Write, record *api.InstanceStatus) (*adapter.Live, error) {
	written, err := model.Put(ctx, y.session, write)
	titled, ok := model.(adapter.Titled)
	if _, inPart := errors.AsType[adapter.PartError](err); !ok || inPart || fault.Reason(err) != api.ReasonTitleConflict {
		return written, err
	}
	old, findErr := y.predecessorTitled(ctx, titled.Title(), write.Mark)
	if findErr != nil {
		return nil, findErr
	} else if old == nil {
		return nil, y.waitForTitle(ctx, titled, write, record, err)
	}
	if err := y.setAside(ctx, titled, old); err != nil {
		return nil, err
	}
	return model.Put(ctx, y.session, write)
}

// setAside has an object that the resource holds give up its title.
func (y syncing) setAside(ctx context.Context, titled adapter.Titled, live *adapter.Live) error {
	if err := y.stillWanted(); err != nil {
		return err
	}
	// With no digest it is written anew if it is wanted again, whatever the drift policy.
	mark := *live.Mark
	mark.Digest = ""
	return titled.Retitle(ctx, y.session, live, mark, AsideTitle(live))
}

// predecessorTitled returns the object in the way, if the resource holds it and is leaving it.
func (y syncing) predecessorTitled(ctx context.Context, title string, want ownership.Mark) (*adapter.Live, error) {
	for _, record := range y.Replaces {
		old, err := y.Remote.Observe(ctx, y.session, record)
		if err != nil {
			return nil, err
		}
		if restoreMark(old, record, y.Resource); old == nil || old.Provisioned || old.Mark == nil || old.Mark.Released {
			continue
		}
		if old.Mark.Owner == want.Owner && old.Mark.Resource == want.Resource && old.Title == title && old.FolderUID == want.Folder {
			return old, nil
		}
	}
	return nil, nil
}

func (w Want) replaces(uid string) bool {
	return slices.ContainsFunc(w.Replaces, func(record api.InstanceStatus) bool { return ownership.TargetOf(record).UID == uid })
}

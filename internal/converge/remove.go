package converge

import (
	"cmp"
	"context"
	"errors"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/removal"
)

// Removal says how and why a resource gives up a target.
type Removal struct {
	Policy api.DeletionPolicy
	Cause  removal.Cause
	// Keep is the uid of an object that the resource also holds under another claim, and that must therefore stay.
	Keep string
}

// Remove gives up a target, once removal.Decide has allowed that. An object that the resource holds is handed
// to its successor if there is one, and is otherwise deleted or orphaned. Any other object is left alone. A
// Request with no Resource stands for whichever deleted resource held the object.
//
// The caller must let only one Sync or Remove work on a uid of a Grafana at a time, because a delete cannot be made conditional.
func Remove(ctx context.Context, s *adapter.Session, req Request, how Removal) Result {
	switch removed, err := remove(ctx, s, req, how); {
	case err == nil && removed == alreadyGone:
		return Result{Record: req.Record}.withEvent(api.ReasonRemoved, "%s %s was to be removed, and is gone: %s", req.Remote.Noun(), req.Record.UID, how.Cause)
	case err == nil && removed != nil:
		req.Record.FolderUID = removed.FolderUID
		return Result{Record: req.Record}.withEvent(api.ReasonRemoved, "removed %s %s: %s", req.Remote.Noun(), removed.UID, how.Cause)
	case err == nil, fault.Reason(err) == api.ReasonProvisioned: // another tool has taken it over
		return Result{Record: req.Record}
	case fault.Reason(err) == api.ReasonFolderKept, fault.Reason(err) == api.ReasonLeftBehind:
		return Result{Record: req.Record}.withEvent(fault.Reason(err), "%s", err)
	case errors.Is(err, adapter.ErrStale):
		return Failed(req.Record, fault.New(api.ReasonRemoving, "%s %s changed while it was being given up", req.Remote.Noun(), req.uid()))
	default:
		return Failed(req.Record, err)
	}
}

// alreadyGone stands for an object that the resource held, and that is not there to be deleted.
var alreadyGone = &adapter.Live{}

// remove returns the object that it has deleted, if any.
func remove(ctx context.Context, s *adapter.Session, req Request, how Removal) (removed *adapter.Live, err error) {
	live, err := req.Remote.Observe(ctx, s, req.Record)
	if err = cmp.Or(err, req.stillWanted()); err != nil {
		return nil, err
	}
	if live == nil {
		// A proxy that has lost its route answers 404 to everything.
		if err := s.Grafana.SignIn(ctx); err != nil {
			return nil, err
		}
		// An earlier attempt may have deleted the object and then lost the reply or crashed. That removal needs its Event too.
		if req.Record.Held() && how.Policy != api.DeletionOrphan {
			removed = alreadyGone
		}
		return removed, req.Remote.Delete(ctx, s, req.uid(), nil)
	}
	restoreMark(live, req.Record, req.Resource)
	if holds, err := req.holds(ctx, s, live); err != nil || !holds || live.UID == how.Keep {
		return nil, err
	}
	rivals, err := req.Peers.Rivals(ctx, s, req.uid())
	if err != nil {
		return nil, err
	}

	mark := *live.Mark
	switch next := successor(live, rivals, how.Policy); {
	case next != nil:
		// The mark is rewritten here, because the successor may never act, and the object would then be left without a holder.
		mark.Owner, mark.Resource, mark.Writer = next.Owner, next.Resource, ""
	case how.Policy == api.DeletionOrphan:
		mark.Released = true
	case len(rivals) > 0:
		// The rivals may not take this object. If it were deleted, they would create their own in its place, to the same effect.
		return nil, fault.New(api.ReasonLeftBehind, "%s stays, because %s of another namespace would replace it; that needs spec.adopt: true", live.Label, rivals[0].Resource)
	default:
		if err := req.Remote.Delete(ctx, s, req.uid(), live); grafana.IsNotFound(err) {
			return nil, adapter.ErrStale // the next attempt finds out whether the object is gone
		} else if err != nil {
			return nil, err
		}
		return live, nil
	}
	return nil, req.Remote.SetMark(ctx, s, live, mark)
}

// holds reports whether the requesting resource holds the object, and so may give it up.
func (req Request) holds(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	mark := live.Mark
	switch {
	case live.Provisioned, live.HeldBy != "", mark == nil, mark.Released, mark.Resource == "":
		return false, nil
	case mark.Owner != s.Owner && mark.Owner != req.Record.OwnerID && !req.Peers.IsLocal(s, mark.Owner):
		return false, nil
	case req.Resource != "":
		return mark.Resource == req.Resource && !writtenByAnother(live, req.Record, req.Writer), nil
	}
	holder, err := req.Peers.Holder(ctx, s, mark.Resource, mark.UID)
	return holder != HolderWants && holder != HolderRemoving, err
}

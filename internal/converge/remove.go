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

// Removal says how and why a place is given up.
type Removal struct {
	Policy api.DeletionPolicy
	Cause  removal.Cause
	// Keep is the uid of an object that the resource holds under another claim, if it does.
	Keep string
}

// Remove gives up a place, once removal.Decide has allowed that. An object that the resource
// holds goes to its successor, if it has one, and is otherwise deleted or orphaned. Any other
// is left alone. A Request with no Resource stands for whichever deleted resource held the object.
func Remove(ctx context.Context, s *adapter.Session, req Request, how Removal) Result {
	switch removed, err := remove(ctx, s, req, how); {
	case err == nil && removed == alreadyGone:
		return Result{Record: req.Record}.withEvent(api.ReasonRemoved, "%s %s was to be removed, and is gone: %s", req.Remote.Noun(), req.Record.UID, how.Cause)
	case err == nil && removed != nil:
		req.Record.FolderUID = removed.FolderUID
		return Result{Record: req.Record}.withEvent(api.ReasonRemoved, "removed %s %s: %s", req.Remote.Noun(), removed.UID, how.Cause)
	case err == nil, fault.Reason(err) == api.ReasonProvisioned: // another tool has taken it over
		return Result{Record: req.Record}
	case fault.Reason(err) == api.ReasonFolderKept:
		return Result{Record: req.Record}.withEvent(api.ReasonFolderKept, "%s", err)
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
		// An earlier try may have deleted it and lost the reply or crashed, and that removal must be told of too.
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
	switch next := successor(mark.Resource, rivals, how.Policy); {
	case next != nil:
		// Waiting for the successor to act could be for ever, and just leaving could orphan the object.
		mark.Owner, mark.Resource, mark.Writer = next.Owner, next.Resource, ""
	case how.Policy == api.DeletionOrphan:
		mark.Released = true
	default:
		if err := req.Remote.Delete(ctx, s, req.uid(), live); grafana.IsNotFound(err) {
			return nil, adapter.ErrStale // the next look tells whether it is gone
		} else if err != nil {
			return nil, err
		}
		return live, nil
	}
	return nil, req.Remote.SetMark(ctx, s, live, mark)
}

// holds reports whether an object is the claimant's to give up.
func (req Request) holds(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	mark := live.Mark
	switch {
	case live.Provisioned, mark == nil, mark.Released, mark.Resource == "":
		return false, nil
	case mark.Owner != s.Owner && mark.Owner != req.Record.OwnerID && !req.Peers.IsLocal(s, mark.Owner):
		return false, nil
	case req.Resource != "":
		return mark.Resource == req.Resource && !writtenByAnother(live, req.Record, req.Writer), nil
	}
	holder, err := req.Peers.Holder(ctx, s, mark.Resource, mark.UID)
	return holder != HolderWants && holder != HolderLeaving, err
}

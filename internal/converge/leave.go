package converge

import (
	"cmp"
	"context"
	"errors"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// Leave gives up a place. An object that the resource holds goes to the oldest
// rival, if there is one, and is otherwise deleted or orphaned. Any other is left alone,
// and so is one with a uid in keep, which the resource holds under another claim.
func Leave(ctx context.Context, s *Session, c Claimant, policy api.DeletionPolicy, keep []string) Outcome {
	defer s.lock(c.uid())()

	switch err := leave(ctx, s, c, policy, keep); {
	case err == nil:
		return Outcome{Record: c.Record}
	case fault.Reason(err) == api.ReasonFolderKept:
		return Outcome{Record: c.Record}.telling(api.ReasonFolderKept, "%s", err)
	case errors.Is(err, ErrStale):
		return Failed(c.Record, fault.New(api.ReasonRemoving, "%s %s changed while it was being given up", c.Remote.Noun(), c.uid()))
	default:
		return Failed(c.Record, err)
	}
}

func leave(ctx context.Context, s *Session, c Claimant, policy api.DeletionPolicy, keep []string) error {
	live, err := c.Remote.Observe(ctx, s, c.Record)
	if err = cmp.Or(err, c.stillWanted()); err != nil {
		return err
	}
	if live == nil {
		// A proxy that has lost its route answers 404 to everything.
		if err := s.Grafana.SignIn(ctx); err != nil {
			return err
		}
		return c.Remote.Delete(ctx, s, c.uid(), nil)
	}
	restoreMark(live, c.Record, c.Resource)
	if slices.Contains(keep, live.UID) || live.Provisioned || live.Mark == nil || live.Mark.Released || live.Mark.Resource != c.Resource {
		return nil
	}
	mark := *live.Mark
	if mark.Owner != s.Owner && mark.Owner != c.Record.OwnerID && !c.Peers.IsLocal(s, mark.Owner) {
		return nil
	}

	rivals, err := c.Peers.Rivals(ctx, s, c.uid())
	switch {
	case err != nil:
		return err
	case len(rivals) > 0:
		// Waiting for the rival to act could be for ever, and just leaving could orphan the object.
		mark.Owner, mark.Resource = rivals[0].Owner, rivals[0].Resource
	case policy == api.DeletionOrphan:
		mark.Released = true
	default:
		if err := c.Remote.Delete(ctx, s, c.uid(), live); !grafana.IsNotFound(err) {
			return err
		}
		return ErrStale // the next look tells whether it is gone
	}
	return c.Remote.Remark(ctx, s, live, mark)
}

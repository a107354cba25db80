package converge

import (
	"context"

	"hashboard.dev/hashboard/internal/adapter"
)

// DryRunResult is what Sync would find at a target, and whether it would be allowed to write.
type DryRunResult struct {
	adapter.Plan
	Refusal error
	// Adopts means that someone else made the object, and that it would be taken over.
	Adopts bool
	// LeftAlone means that the object would not be written, however much it differs.
	LeftAlone bool
}

// DryRun decides as Sync does, and writes nothing. It assumes that the secrets are
// unchanged, because the key to their hash is known only in the cluster.
func DryRun(ctx context.Context, s *adapter.Session, req Request, want Want, folderUID string) (DryRunResult, error) {
	dry := syncer{s, req, want}
	o, err := dry.observe(ctx, dry.newObservation(folderUID), false)
	if err != nil {
		return DryRunResult{}, err
	}
	result := DryRunResult{Plan: adapter.Plan{Live: o.live, Mark: o.want, MayTake: dry.mayTake(o)}}
	switch decided, why := decide(o); decided {
	case refuse:
		result.Refusal = why
	case adopt:
		result.Adopts = true
	case standBy, borrow:
		result.LeftAlone = true
	case maintain, inherit:
		o.want.Seal = o.live.Mark.Seal
		result.Current = sameSource(*o.live.Mark, o.want)
		result.LeftAlone = result.Current && want.toleratesDrift()
	}
	return result, nil
}

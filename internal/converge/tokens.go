package converge

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

// SyncTokens adds the result of a kind's TokenSyncer to that of Sync. It also runs if a change to
// the object was refused, so that a bad commit lets no token expire.
func SyncTokens(ctx context.Context, s *adapter.Session, req Request, resource api.Resource, sync adapter.TokenSyncer, result Result) Result {
	if reason := fault.Reason(result.Err); !result.Record.Held() || reason != "" && reason != api.ReasonInvalidSpec && reason != api.ReasonRejected {
		return result
	}
	var err error
	result.Tokens, err = sync(ctx, s, resource, result.Record, req.stillWanted)
	switch {
	case result.Err != nil:
	case err != nil:
		result.Err = fault.Stable(err)
		result.Record = Failed(result.Record, result.Err).Record
	default:
		result = result.withNote(result.Tokens.Note)
	}
	return result
}

package source

import (
	"context"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// RecordedChoice returns the entry of status.choices for a reference, or an empty one.
func RecordedChoice(choices []api.Choice, ref Ref) api.Choice {
	if i := slices.IndexFunc(choices, func(c api.Choice) bool { return c.Field == ref.Field }); i >= 0 {
		return choices[i]
	}
	return api.Choice{Field: ref.Field}
}

// Follow resolves a reference, but stops switching between two generations that have kept
// replacing each other for contestAfter. The pick's Choice is valid even beside an error.
func (r *Resolver) Follow(ctx context.Context, ref Ref, past api.Choice, now time.Time, contestAfter time.Duration) (Pick, error) {
	pick, err := r.Resolve(ctx, ref, past)
	if err != nil {
		return pick, err
	}
	return DetectContested(pick, past, now, contestAfter), nil
}

package source

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// If Git holds two generations, whichever the operator unlabels or deletes is reapplied and wins. This differs from
// a person reverting a few times only in how long it goes on.
const (
	contestedAfterFlips = 8
	// flipsExpireAfter is how long a switch is remembered. It exceeds the usual ten-minute interval of a GitOps tool.
	flipsExpireAfter = 15 * time.Minute
)

// Follow resolves a reference, but stops switching between two generations that have kept
// replacing each other for contestAfter. The pick's Choice is valid even beside an error.
func (r *Resolver) Follow(ctx context.Context, ref Ref, past api.Choice, now time.Time, contestAfter time.Duration) (Pick, error) {
	pick, err := r.Resolve(ctx, ref, past)
	if err != nil {
		return pick, err
	}
	return detectContested(pick, past, now, contestAfter), nil
}

// detectContested counts how often the winner switches between two generations. Once the switching has lasted for
// minDuration, it keeps the current winner and marks the pick as contested.
func detectContested(pick Pick, past api.Choice, now time.Time, minDuration time.Duration) Pick {
	if !pick.Ref.RemovesSuperseded() {
		pick.Choice.Flips = nil
		return pick
	}
	ranked := append([]Object{pick.Winner}, pick.Older...)
	persistent := func(flips *api.Flips) bool {
		return flips != nil && flips.Count >= contestedAfterFlips && flips.Last.Sub(flips.First.Time) >= minDuration
	}

	switched := past.Winner != "" && pick.Winner.Name != past.Winner
	back := switched && past.Flips != nil && pick.Winner.Name == past.Flips.Loser
	at := metav1.NewTime(now).Rfc3339Copy()
	switch {
	case back && persistent(past.Flips) && slices.Contains(names(ranked), past.Winner):
		pick = pick.withWinner(ranked, slices.Index(names(ranked), past.Winner))
	case back && now.Sub(past.Flips.Last.Time) < flipsExpireAfter:
		pick.Choice.Flips = &api.Flips{Loser: past.Winner, Count: past.Flips.Count + 1, First: past.Flips.First, Last: at}
	case switched:
		pick.Choice.Flips = &api.Flips{Loser: past.Winner, Count: 1, First: at, Last: at}
	}

	if persistent(pick.Choice.Flips) {
		// Deleting one of the two generations ends the contest and resets the count.
		if pick.Contested = slices.Contains(names(pick.Older), pick.Choice.Flips.Loser); !pick.Contested {
			pick.Choice.Flips = nil
		}
	}
	return pick
}

// ContestedError returns the error to report for a contested pick, and nil for any other.
func (p Pick) ContestedError() error {
	if !p.Contested {
		return nil
	}
	return fault.New(api.ReasonContested,
		"something keeps applying both %s and %s, so %[1]s stays; keep one in Git and delete the other %[3]s",
		p.Winner.Name, p.Choice.Flips.Loser, p.Ref.Kind)
}

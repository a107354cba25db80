package source

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// With two generations in Git, each one that we unlabel or delete comes straight
// back and wins. Only persistence tells that from a person reverting a few times.
const (
	contestFlips = 8
	// flipsForgotten exceeds the usual ten-minute interval of an applier.
	flipsForgotten = 15 * time.Minute
)

// Referee counts switches back and forth, and holds the winner once they have
// gone on for longer than patience.
func Referee(pick Pick, past api.Choice, now time.Time, patience time.Duration) Pick {
	if !pick.Ref.Tidies() {
		pick.Choice.Flips = nil
		return pick
	}
	ranked := append([]Object{pick.Winner}, pick.Older...)
	persistent := func(flips *api.Flips) bool {
		return flips != nil && flips.Count >= contestFlips && flips.Last.Sub(flips.First.Time) >= patience
	}

	switched := past.Winner != "" && pick.Winner.Name != past.Winner
	back := switched && past.Flips != nil && pick.Winner.Name == past.Flips.Loser
	at := metav1.NewTime(now).Rfc3339Copy()
	switch {
	case back && persistent(past.Flips) && slices.Contains(names(ranked), past.Winner):
		pick = pick.won(ranked, slices.Index(names(ranked), past.Winner))
	case back && now.Sub(past.Flips.Last.Time) < flipsForgotten:
		pick.Choice.Flips = &api.Flips{Loser: past.Winner, Count: past.Flips.Count + 1, First: past.Flips.First, Last: at}
	case switched:
		pick.Choice.Flips = &api.Flips{Loser: past.Winner, Count: 1, First: at, Last: at}
	}

	if persistent(pick.Choice.Flips) {
		// Deleting one of the two ends the contest, and the count with it.
		if pick.Contested = slices.Contains(names(pick.Older), pick.Choice.Flips.Loser); !pick.Contested {
			pick.Choice.Flips = nil
		}
	}
	return pick
}

// Contest describes a contested pick, and is nil for any other.
func (p Pick) Contest() error {
	if !p.Contested {
		return nil
	}
	return fault.New(api.ReasonContested,
		"something keeps applying both %s and %s, so %[1]s stays; keep one in Git and delete the other %[3]s",
		p.Winner.Name, p.Choice.Flips.Loser, p.Ref.Kind)
}

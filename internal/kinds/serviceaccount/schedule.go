package serviceaccount

import (
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/requeue"
)

// schedule says when a declared token expires and is replaced. A zero time means never. Grafana counts in whole seconds, and so does this.
type schedule struct {
	lifetime, overlap time.Duration
	expires           time.Time
}

func scheduleOf(token api.ServiceAccountToken) schedule {
	s := schedule{lifetime: token.Lifetime.Or(0).Truncate(time.Second), overlap: time.Hour}
	if s.lifetime > 0 {
		s.overlap = s.lifetime / 3
	}
	s.overlap = token.Overlap.Or(s.overlap)
	if token.Expires != nil {
		s.expires = token.Expires.UTC().Truncate(time.Second)
	}
	return s
}

// earliest ignores zero times.
func earliest(times ...time.Time) time.Time {
	var first requeue.Deadline
	for _, at := range times {
		first.NoLaterThan(at)
	}
	return first.At
}

// hasCome is false for the zero time.
func hasCome(at, now time.Time) bool { return !at.IsZero() && !now.Before(at) }

// end returns the expiry of a token that is made now.
func (s schedule) end(now time.Time) time.Time {
	if s.lifetime == 0 {
		return s.expires
	}
	return earliest(now.UTC().Add(s.lifetime).Truncate(time.Second), s.expires)
}

// rotation returns when a token that expires at until is replaced. One that lasts until spec's expires never is.
func (s schedule) rotation(until time.Time) time.Time {
	if s.lifetime == 0 || until.IsZero() || until.Equal(s.expires) {
		return time.Time{}
	}
	return until.Add(-s.overlap)
}

// allows reports whether a token that expires at until could have been made under this schedule.
func (s schedule) allows(until, now time.Time) bool {
	if s.lifetime == 0 {
		return until.Equal(s.expires)
	}
	return !until.IsZero() && !until.After(s.end(now))
}

// untilOfOld returns the expiry to record for a token of grafana-operator's. Grafana takes a lifetime
// and not a time, so the expiry that it stores is a little off the one that was declared.
func (s schedule) untilOfOld(stored time.Time) time.Time {
	if stored.Sub(s.expires).Abs() < time.Minute {
		return s.expires
	}
	return stored.UTC()
}

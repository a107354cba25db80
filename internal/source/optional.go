package source

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Absent reports whether the result of Resolve means that the object or its key does not exist.
func (r *Resolver) Absent(ctx context.Context, pick Pick, resolveErr error) (bool, error) {
	err, winner := resolveErr, []Object{pick.Winner}
	if err == nil && pick.Ref.Key != "" {
		if err = r.setHoldsKey(ctx, winner, pick.Ref.Key); err == nil {
			return !winner[0].HoldsKey, nil
		}
	}
	if fault.Reason(err) == api.ReasonSourceNotFound {
		return true, nil
	}
	return false, err
}

// RecordAbsence records whether an optional reference is absent. If its object existed and has gone, RecordAbsence returns
// the time until which to wait for it, because it may have been pruned just before its successor is applied.
func (p *Pick) RecordAbsence(absent bool, now time.Time, grace time.Duration) (holdUntil time.Time) {
	choice, identity := &p.Choice, p.Ref.String()+" "+p.Ref.Key
	if !absent {
		choice.PresentAs, choice.MissingSince = identity, nil
		return time.Time{}
	}
	if choice.PresentAs == identity {
		if choice.MissingSince == nil {
			choice.MissingSince = new(metav1.NewTime(now).Rfc3339Copy())
		}
		if holdUntil = choice.MissingSince.Add(grace); now.Before(holdUntil) {
			return holdUntil
		}
	}
	choice.PresentAs, choice.MissingSince = "", nil
	return time.Time{}
}

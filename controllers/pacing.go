package controllers

import (
	"math/rand/v2"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

const (
	firstRetry = 250 * time.Millisecond
	// maxRetry is for trouble in Grafana, whose end must be noticed within ten seconds.
	maxRetry = 8 * time.Second
	// maxPoll is for obstacles that a person removes in Grafana, unseen by any watch.
	maxPoll = 30 * time.Second
)

// routineWait is early by a random part, so that resyncs spread out and none is late.
// A first visit may be one of thousands at once, so the wait after it varies most.
func routineWait(resync time.Duration, repeated bool) time.Duration {
	if repeated {
		return resync - rand.N(resync/5)
	}
	return resync - rand.N(resync*2/3)
}

// nextVisit says how long an outcome stands if nothing changes. A refusal backs off however short the resync period is.
func nextVisit(err error, instanceDown bool, failures int, routine time.Duration) time.Duration {
	backoff := firstRetry << min(failures, 10)
	switch reason := fault.Reason(err); {
	case err == nil, instanceDown, reason == api.ReasonInvalidContent:
		return routine
	case reason == api.ReasonRejected:
		return max(routine, grafana.WaitAfterRefusal(failures)) // only another version of the content is likely to help
	case reason == api.ReasonFolderNotFound, reason == api.ReasonTitleConflict, reason == api.ReasonInUse:
	case grafana.IsRefused(err):
		return grafana.WaitAfterRefusal(failures)
	case reason == api.ReasonUnauthorized, fault.Transient(reason):
		return min(backoff, maxRetry, routine)
	}
	return min(backoff, maxPoll, routine)
}

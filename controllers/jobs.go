package controllers

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/metrics"
	"hashboard.dev/hashboard/internal/ownership"
)

const (
	firstRetry = 250 * time.Millisecond
	// maxRetry is for trouble in Grafana, whose end must be noticed within ten seconds.
	maxRetry = 8 * time.Second
	// maxPoll is for obstacles that a person removes in Grafana, unseen by any watch.
	maxPoll = 30 * time.Second
)

// work is what a job does at a place.
type work func(context.Context, *converge.Session, converge.Claimant) converge.Outcome

// submit queues a job unless the place has had, or is waiting for, one with the same errand.
func (p *pass) submit(ctx context.Context, i *instance.Instance, place ownership.Place, e errand, do work) {
	m, latest := p.memory, *cmp.Or(p.news, &news{})
	m.mu.Lock()
	defer m.mu.Unlock()

	v, key := m.ensureVisit(place), p.jobKey(p.name, place)
	if v.turn != nil && v.asked == e {
		v.turn <- p.job(log.FromContext(ctx), i, key, v, e, do)
	}
	v.endTurn()
	if v.asked == e && (v.pending || p.now.Before(v.due)) {
		if !v.pending {
			p.dueAt(v.due)
		}
		return
	}
	priority := priorityRoutine
	switch {
	case v.answers == e.declared && e.leaving.IsZero() && v.asked.doubts == e.doubts:
	case latest.urgent:
		priority = priorityEdit
	default:
		priority = priorityNew
	}
	// What others need goes ahead of them.
	priority -= int(p.kind.Stage)

	if v.repeated = v.asked == e; !v.repeated {
		v.failures = 0
	}
	if !v.pending {
		v.since, v.urgent = p.now, false
	}
	v.asked, v.pending, v.urgent = e, true, v.urgent || latest.urgent
	if !latest.at.IsZero() {
		v.changed = latest.at
	}
	if i.Backlog() < jobsPerWorker*p.Workers {
		i.Submit(key, priority, p.job(log.FromContext(ctx), i, key, v, e, do))
	} else {
		i.Submit(key, priority, p.ticket(p.name, m, v, e))
	}
}

func (r *resourceReconciler) jobKey(name types.NamespacedName, place ownership.Place) string {
	return r.kind.Name + "/" + name.String() + "/" + place.UID
}

// job runs on the instance's own workers, long after the pass is over.
func (p *pass) job(logger logr.Logger, i *instance.Instance, key string, v *visit, e errand, do work) instance.Job {
	r, m, name, resync, repeated := p.resourceReconciler, p.memory, p.name, p.resyncPeriod(), v.repeated
	about := &corev1.ObjectReference{
		APIVersion: api.GroupVersion.String(), Kind: p.kind.Name,
		Namespace: name.Namespace, Name: name.Name, UID: p.resource.GetUID(), ResourceVersion: p.resource.GetResourceVersion(),
	}
	return func(ctx context.Context, down error) error {
		m.mu.Lock()
		before, superseded := v.record, v.asked != e
		m.mu.Unlock()
		if superseded {
			return nil
		}

		var outcome converge.Outcome
		if down != nil {
			outcome = converge.Failed(before, down)
		} else {
			outcome = do(ctx, i.Session, converge.Claimant{
				Remote: r.kind.Remote, Peers: peers{r, name}, Resource: name.String(), Record: before,
				Vouched: repeated && i.Vouches(r.kind.Remote, key),
			})
		}
		if ctx.Err() != nil {
			return ctx.Err() // the instance was replaced, and its successor's epoch wakes us
		}

		recheck := func() { r.recheck(name) }
		if outcome.Exists {
			i.Witness(r.kind.Remote, outcome.Record.UID, recheck)
		}
		i.Enrol(r.kind.Remote, key, instance.Enrolment{UID: outcome.Record.UID, Stamp: outcome.Stamp, Period: resync, Changed: recheck})
		if outcome.Record != before {
			logger.V(1).Info("Visited Grafana", "grafana", before.Name, "uid", before.UID, "reason", outcome.Record.Reason, "message", outcome.Record.Message)
		}
		if outcome.Event == api.ReasonDriftCorrected {
			metrics.DriftCorrections.WithLabelValues(r.kind.Name, before.Name).Inc()
		}
		if outcome.Event == api.ReasonAdopted {
			r.event(about, corev1.EventTypeNormal, outcome.Event, "Grafana "+before.Name+": "+outcome.Note)
		} else if outcome.Event != "" {
			r.event(about, corev1.EventTypeWarning, outcome.Event, "Grafana "+before.Name+": "+outcome.Note)
		}

		m.mu.Lock()
		if outcome.Record.Reason == api.ReasonUIDConflict && before.Reason != api.ReasonUIDConflict {
			v.conflicted = time.Now()
		}
		v.record, v.answers, v.err = outcome.Record, e.declared, outcome.Err
		if v.asked == e {
			v.pending, v.due = false, time.Now().Add(nextVisit(outcome.Err, down != nil, v.failures, routineWait(resync, repeated)))
			if v.failures++; outcome.Err == nil {
				if outcome.Record.Held() && outcome.Record != before && !v.changed.IsZero() {
					metrics.SyncLatency.WithLabelValues(r.kind.Name).Observe(time.Since(v.changed).Seconds())
				}
				v.failures, v.changed = 0, time.Time{}
			}
		}
		priority := priorityNew
		if v.urgent {
			priority = priorityEdit
		}
		m.mu.Unlock()
		r.ring(name, priority)
		return outcome.Err
	}
}

// routineWait is early by a random part, so that resyncs spread out and none is late.
// A first visit may be one of thousands at once, so the wait after it varies most.
func routineWait(resync time.Duration, repeated bool) time.Duration {
	if repeated {
		return resync - rand.N(resync/5)
	}
	return resync - rand.N(resync*2/3)
}

// nextVisit says how long an outcome stands if nothing changes.
func nextVisit(err error, instanceDown bool, failures int, routine time.Duration) time.Duration {
	backoff := firstRetry << min(failures, 10)
	switch reason := fault.Reason(err); {
	case err == nil, instanceDown, reason == api.ReasonRejected, reason == api.ReasonInvalidContent:
		return routine
	case reason == api.ReasonUnauthorized, fault.Passing(reason) && reason != api.ReasonFolderNotFound:
		return min(backoff, maxRetry, routine)
	}
	return min(backoff, maxPoll, routine)
}

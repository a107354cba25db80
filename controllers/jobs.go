package controllers

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/metrics"
	"hashboard.dev/hashboard/internal/ownership"
)

// work is what a job does at a place.
type work func(context.Context, *adapter.Session, converge.Request) converge.Result

// submit queues a job unless the place has had, or is waiting for, one with the same errand.
func (p *pass) submit(ctx context.Context, i *instance.Instance, place ownership.Target, e errand, do work) {
	m := p.memory
	m.mu.Lock()
	defer m.mu.Unlock()

	v := m.ensureVisit(place)
	if v.turn != nil && v.asked == e {
		v.turn <- p.newJob(ctx, i, v, do).run
	}
	v.endTurn()
	if v.asked == e && (v.pending || p.now.Before(v.due)) {
		if !v.pending {
			p.dueAt(v.due)
		}
		return
	}
	priority, latest := priorityRoutine, newsOf(p.news, v.asked.declared, e.declared, p.now)
	switch {
	case v.answers == e.declared && e.leaving.IsZero() && v.asked.doubts == e.doubts && v.asked.syncNow == e.syncNow:
	case latest.urgent:
		priority = priorityEdit
	default:
		priority = priorityNew
	}
	// What others need goes ahead of them.
	priority -= p.kind.Depth(kinds.All)

	if !v.asked.leaving.Equal(e.leaving) {
		v.firstTry = p.now
	}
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
	if key := p.jobKey(p.name, place); i.Backlog() < jobsPerWorker*p.Workers {
		i.Submit(key, priority, p.newJob(ctx, i, v, do).run)
	} else {
		i.Submit(key, priority, p.ticket(p.name, m, v, e))
	}
}

func (r *resourceReconciler) jobKey(name types.NamespacedName, place ownership.Target) string {
	return r.kind.Name + "/" + name.String() + "/" + place.UID
}

// job is one errand at one place. It runs on the instance's own workers, long after the pass is over.
type job struct {
	*resourceReconciler
	name   types.NamespacedName
	about  *corev1.ObjectReference
	logger logr.Logger
	memory *memory
	resync time.Duration

	instance *instance.Instance
	key      string
	visit    *visit
	errand   errand
	repeated bool
	do       work
}

// newJob is for the errand that the place was last given. It needs the memory's lock held.
func (p *pass) newJob(ctx context.Context, i *instance.Instance, v *visit, do work) *job {
	return &job{
		resourceReconciler: p.resourceReconciler, name: p.name, logger: log.FromContext(ctx), memory: p.memory, resync: p.resyncPeriod(),
		instance: i, key: p.jobKey(p.name, v.place), visit: v, errand: v.asked, repeated: v.repeated, do: do,
		about: &corev1.ObjectReference{
			APIVersion: api.GroupVersion.String(), Kind: p.kind.Name,
			Namespace: p.name.Namespace, Name: p.name.Name, UID: p.resource.GetUID(), ResourceVersion: p.resource.GetResourceVersion(),
		},
	}
}

func (j *job) run(ctx context.Context, down error) error {
	j.memory.mu.Lock()
	before, superseded := j.visit.record, j.visit.asked != j.errand
	j.memory.mu.Unlock()
	if superseded {
		return converge.ErrCancelled
	}

	var outcome converge.Result
	if down != nil {
		outcome = converge.Failed(before, down)
	} else {
		outcome = j.do(ctx, j.instance.Session, converge.Request{
			Remote: j.kind.Remote, Peers: peers{j.resourceReconciler, j.name}, Resource: j.name.String(), Record: before,
			Writer:          ownership.WriterOf(j.about.UID),
			UnchangedInList: j.repeated && j.instance.Vouches(j.kind.Remote, j.key), Cancelled: j.cancelled,
		})
	}
	if errors.Is(outcome.Err, converge.ErrCancelled) {
		return outcome.Err
	}
	if ctx.Err() != nil {
		return ctx.Err() // the instance was replaced, and its successor's epoch wakes us
	}

	j.watchOver(outcome)
	j.publish(ctx, before, outcome)
	j.ring(j.name, j.settle(before, outcome, down != nil))
	return outcome.Err
}

// cancelled is false if the place has only been given a newer errand, or a stream of edits could starve it.
func (j *job) cancelled() bool {
	j.memory.mu.Lock()
	defer j.memory.mu.Unlock()
	return j.visit.asked == errand{}
}

// watchOver has the instance's probes and lists tell of a change to the object.
func (j *job) watchOver(outcome converge.Result) {
	r, name := j.resourceReconciler, j.name // the instance keeps recheck, which must not keep the job
	recheck := func() { r.recheck(name) }
	if outcome.Exists {
		j.instance.Witness(j.kind.Remote, outcome.Record.UID, outcome.Record.Held(), recheck)
	}
	j.instance.Enrol(j.kind.Remote, j.key, instance.Enrolment{UID: outcome.Record.UID, Stamp: outcome.Summary, Period: j.resync, Changed: recheck})
}

// publish puts an outcome in the log, the metrics and an Event.
func (j *job) publish(ctx context.Context, before api.InstanceStatus, outcome converge.Result) {
	if outcome.Record != before {
		j.logger.V(1).Info("Visited Grafana", "grafana", before.Name, "uid", before.UID, "reason", outcome.Record.Reason, "message", outcome.Record.Message)
	}
	eventType := corev1.EventTypeWarning
	switch outcome.Event {
	case "":
		return
	case api.ReasonAdopted:
		eventType = corev1.EventTypeNormal
	case api.ReasonRemoved:
		if eventType = corev1.EventTypeNormal; j.isTerminating(ctx, j.name.Namespace) {
			// A namespace that is being deleted takes no Events.
			j.Removed(parseName(before.Name), j.name.String()+": "+outcome.Note)
			return
		}
		j.logger.Info("Removed from Grafana", "grafana", before.Name, "note", outcome.Note)
	case api.ReasonSharedOwnerID:
		j.Report(parseName(before.Name), outcome.Event, outcome.Note)
	case api.ReasonDriftCorrected:
		metrics.DriftCorrections.WithLabelValues(j.kind.Name, before.Name).Inc()
	}
	j.event(j.about, eventType, outcome.Event, "Grafana "+before.Name+": "+outcome.Note)
}

// settle remembers an outcome, and returns the priority of the pass that reports it.
func (j *job) settle(before api.InstanceStatus, outcome converge.Result, instanceDown bool) (priority int) {
	j.memory.mu.Lock()
	defer j.memory.mu.Unlock()
	v := j.visit
	if waitsForAnother(outcome.Record) && !waitsForAnother(before) {
		v.conflicted = time.Now()
	}
	v.record, v.answers, v.syncedOn, v.err = outcome.Record, j.errand.declared, j.errand.syncNow, outcome.Err
	if v.asked == j.errand {
		v.pending, v.due = false, time.Now().Add(nextVisit(outcome.Err, instanceDown, v.failures, routineWait(j.resync, j.repeated)))
		if v.failures++; outcome.Err == nil {
			if outcome.Record.Held() && outcome.Record != before && !v.changed.IsZero() {
				metrics.SyncLatency.WithLabelValues(j.kind.Name).Observe(time.Since(v.changed).Seconds())
			}
			v.failures, v.changed = 0, time.Time{}
		}
	}
	if v.urgent {
		return priorityEdit
	}
	return priorityNew
}

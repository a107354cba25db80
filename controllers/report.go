package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/selection"
)

// patience is how long an edit may be on its way before the status says so.
// Most arrive sooner, and cost one status write instead of two.
const patience = 2 * time.Second

// report writes the status, if it has changed and is worth writing yet.
func (p *pass) report(ctx context.Context) error {
	status := p.resource.GetSyncStatus().DeepCopy()
	status.Choices = p.memory.choices
	if fault.Unexpected(p.content.err) {
		p.dueAt(p.now.Add(time.Second))
	}
	if p.content.undecided {
		if fault.Reason(p.content.err) == api.ReasonProgressing {
			return nil
		}
		return p.writeFailure(ctx, status, failed(p.content.err))
	}

	// One reading of the visits, so that a job finishing now can't split the status.
	var wanted []visit
	status.Instances = nil
	for _, claim := range p.claims {
		v := p.memory.visitOf(claim.Target)
		if slices.Contains(p.wanted, claim.Target) {
			wanted = append(wanted, v)
		}
		status.Instances = append(status.Instances, p.recordFor(claim, v))
	}
	if p.content.err == nil && p.worthWaiting(wanted) {
		return nil
	}

	if current := p.content.current; current != nil && slices.ContainsFunc(wanted, p.accepted) {
		status.Source, status.Layers, status.Digest = current.source, current.layers, current.digest
	}
	p.recordDownload(status)
	if p.syncedOnRequest(wanted) {
		status.LastHandledSyncNow = p.memory.syncRequest.value
	}
	return p.writeStatus(ctx, status, p.judge(wanted, status))
}

func (p *pass) reportSuspended(ctx context.Context) error {
	p.models.release(p.memory.rendering)
	return p.writeStatus(ctx, p.resource.GetSyncStatus().DeepCopy(), suspended)
}

// reportFailure is for an error that ended the pass, and leaves the rest of the status as it is.
func (p *pass) reportFailure(ctx context.Context, v verdict) error {
	p.newcomers.noteFailure(p.name)
	return p.writeFailure(ctx, p.resource.GetSyncStatus().DeepCopy(), v)
}

// writeFailure is for a pass that gets to no visit. The failure is the outcome of a sync-now request too.
func (p *pass) writeFailure(ctx context.Context, status *api.SyncStatus, v verdict) error {
	status.LastHandledSyncNow = cmp.Or(p.memory.syncRequest.value, status.LastHandledSyncNow)
	return p.writeStatus(ctx, status, v)
}

func (p *pass) answered(v visit) bool { return v.answers == p.declared() }
func (p *pass) accepted(v visit) bool { return p.answered(v) && v.err == nil }

func (p *pass) recordFor(claim ownership.Claim, v visit) api.InstanceStatus {
	record := v.record
	switch {
	case p.decided[claim.Target].action == removal.Hold:
		record.Reason, record.Message = api.ReasonRemoving, "it is part of a mass removal; see this Grafana's RemovalHeld condition"
		p.notes = append(p.notes, fmt.Sprintf("the removal of uid %s from %s is held; see that Grafana", claim.UID, claim.Grafana))
	case claim.Leaving != nil && isSomeoneElses(record):
		// There is nothing to remove, and the count of pending removals goes by this reason.
	case claim.Leaving != nil && !v.failedToLeave():
		record.Reason, record.Message = api.ReasonRemoving, ""
	case slices.Contains(p.wanted, claim.Target) && !p.answered(v):
		record.Reason, record.Message = api.ReasonProgressing, ""
	case waitsForAnother(record) && p.now.Before(v.conflicted.Add(p.SuccessorWait)):
		// In a rename or a swap, the other is about to go or to change. Stalling now would fail that sync.
		record.Reason = api.ReasonProgressing
		p.dueAt(v.conflicted.Add(p.SuccessorWait))
	}
	return record
}

// waitsForAnother reports whether another resource has the uid or the title that this one needs.
func waitsForAnother(record api.InstanceStatus) bool {
	return record.Reason == api.ReasonUIDConflict || record.Reason == api.ReasonTitleConflict && record.TitleHeldBy != ""
}

// worthWaiting reports whether outcomes are on their way and nobody is waiting to hear that.
func (p *pass) worthWaiting(wanted []visit) bool {
	if terminating(p.resource) {
		// A deletion that goes well needs no status at all.
		return !slices.ContainsFunc(p.claims, func(c ownership.Claim) bool {
			v := p.memory.visitOf(c.Target)
			return v.failedToLeave() && v.record.Reason != api.ReasonRemoving
		})
	}
	i := slices.IndexFunc(wanted, func(v visit) bool { return !p.answered(v) })
	if i < 0 {
		return false
	}
	if !wanted[i].urgent && !slices.ContainsFunc(wanted, func(v visit) bool { return p.answered(v) && v.asked != errand{} }) {
		return true
	}
	var since time.Time
	for _, v := range wanted {
		if v.since.After(since) {
			since = v.since
		}
	}
	if until := since.Add(patience); p.now.Before(until) {
		p.dueAt(until)
		return true
	}
	return false
}

// judge sums a pass up. The first thing in the way, from source to Grafana, gives the reason.
func (p *pass) judge(wanted []visit, status *api.SyncStatus) verdict {
	if err := p.content.err; err != nil {
		if i := slices.IndexFunc(wanted, func(v visit) bool { return p.answered(v) && v.err != nil }); i >= 0 {
			err = fmt.Errorf("%w; %s: %s", err, wanted[i].record.Name, wanted[i].record.Message)
		} else if status.Source != nil {
			err = fmt.Errorf("%w; Grafana keeps the last good version, from %s", err, status.Source.Name)
		}
		return failed(err)
	}
	if p.targets.Err != nil && !terminating(p.resource) {
		return failed(p.targets.Err)
	}
	for _, pick := range p.content.picks {
		if err := pick.Contest(); err != nil {
			return failed(err)
		}
		p.notes = append(p.notes, pick.Advice())
	}

	records := status.Instances
	if !terminating(p.resource) {
		records = slices.DeleteFunc(slices.Clone(records), func(r api.InstanceStatus) bool { return !slices.Contains(p.wanted, ownership.TargetOf(r)) })
	}
	worst := slices.MaxFunc(records, func(a, b api.InstanceStatus) int { return cmp.Compare(gravity(a.Reason), gravity(b.Reason)) })
	switch worst.Reason {
	case api.ReasonSynced, api.ReasonDrifted:
		message := fmt.Sprintf("synced to %d instances", len(wanted))
		if len(wanted) == 1 {
			message = "synced to " + worst.Name
		}
		if i := slices.IndexFunc(records, func(r api.InstanceStatus) bool { return r.Reason == api.ReasonSynced && r.Message != "" }); i >= 0 {
			p.notes = append(p.notes, records[i].Message)
		}
		return succeeded(api.ReasonSynced, p.withNotes(message))
	case api.ReasonStandby, api.ReasonBorrowed:
		return succeeded(worst.Reason, p.withNotes(worst.Message))
	case api.ReasonProgressing, api.ReasonRemoving:
		return failed(fault.New(worst.Reason, "waiting for Grafana %s", worst.Name))
	}
	return failed(fault.New(worst.Reason, "%s: %s", worst.Name, worst.Message))
}

// gravity orders outcomes by how much they need someone's attention.
func gravity(reason string) int {
	switch {
	case reason == api.ReasonSynced, reason == api.ReasonDrifted:
		return 0
	case reason == api.ReasonStandby, reason == api.ReasonBorrowed:
		return 1
	case reason == api.ReasonProgressing, reason == api.ReasonRemoving:
		return 2
	case fault.Transient(reason):
		return 3
	}
	return 4
}

func (p *pass) withNotes(message string) string {
	parts := append([]string{message}, p.notes...)
	if len(p.targets.RefusedBy) > 0 {
		parts = append(parts, selection.Refusal(p.targets.RefusedBy, p.name.Namespace).Error())
	}
	parts = append(parts, p.targets.SecretAdvice())
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func (p *pass) writeStatus(ctx context.Context, status *api.SyncStatus, v verdict) error {
	status.Secrets = selection.SecretStatus(p.resource)
	v.applyTo(&status.Status, p.resource.GetGeneration())
	var drift []string
	for _, record := range status.Instances {
		if record.Reason == api.ReasonDrifted {
			drift = append(drift, record.Name+": "+record.Message)
		}
	}
	flag(&status.Status, api.ConditionDrifted, len(drift) > 0, api.ReasonDrifted, strings.Join(drift, "; "))

	before := *p.resource.GetSyncStatus()
	if equality.Semantic.DeepEqual(&before, status) || p.hasVanished() {
		return nil
	}
	*p.resource.GetSyncStatus() = *status
	if err := p.updateStatus(ctx); err != nil {
		*p.resource.GetSyncStatus() = before
		return err
	}

	if was := meta.FindStatusCondition(before.Conditions, api.ConditionReady); was != nil && was.Reason != v.reason || v.ready == metav1.ConditionFalse {
		log.FromContext(ctx).Info("Status changed", "ready", v.ready, "reason", v.reason, "message", v.message)
	}
	p.announce(p.resource, before.Conditions, status.Conditions)
	if before.Secrets == nil && status.Secrets != nil && len(status.Secrets.UnlistedInstances) > 0 {
		p.event(p.resource, corev1.EventTypeWarning, api.ReasonNamespaceNotAllowed, selection.UnlistedWarning(status.Secrets.UnlistedInstances))
	}
	if from, to := before.Source, status.Source; from != nil && to != nil {
		if from.Name != to.Name {
			p.event(p.resource, corev1.EventTypeNormal, api.ReasonSourceSwitched, fmt.Sprintf("switched from %s to %s", from.Name, to.Name))
		}
		p.announceChangedDownload(*from, *to)
	}
	return nil
}

// contentIsLive reports whether the status says that every instance has the current content.
func (p *pass) contentIsLive() bool {
	status, current := p.resource.GetSyncStatus(), p.content.current
	return current != nil && status.Digest == current.digest &&
		equality.Semantic.DeepEqual(status.Source, current.source) && slices.Equal(status.Layers, current.layers) &&
		status.ObservedGeneration == p.resource.GetGeneration() && meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)
}

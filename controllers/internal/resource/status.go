package resource

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/selection"
)

// statusDelay is how long an edit may take before the status says that it is in progress.
// Most edits arrive sooner, and then cost one status write instead of two. Argo CD reads
// health two seconds after a wave, and the previous release's Ready must be gone well before that.
const statusDelay = 250 * time.Millisecond

// progress is everything that a resource's status is computed from. Its methods are pure.
type progress struct {
	resource api.Resource
	grafanas selection.Grafanas
	content  desired.Content
	wanted   version
	choices  []api.Choice
	syncNow  kube.SyncNow
	targets  []targetProgress
	// notes are added to the message of a true Ready condition.
	notes []string

	now time.Time
	// successorWait is how long a conflict with another resource counts as in progress.
	successorWait time.Duration
}

// targetProgress is a claim with a copy of its target's state.
type targetProgress struct {
	plannedClaim
	*targetState
}

// hasResult reports whether the target's last result is for the wanted version.
func (p progress) hasResult(t targetProgress) bool { return t.recordVersion == p.wanted }

func (p progress) anyWanted(test func(targetProgress) bool) bool {
	return slices.ContainsFunc(p.targets, func(t targetProgress) bool { return t.wanted && test(t) })
}

// postpone reports whether the status should not be written yet, because results are on their way.
// until is when to write it anyway, and zero if only a result ends the wait.
func (p progress) postpone() (postponed bool, until time.Time) {
	if p.content.Err != nil {
		return false, until
	}
	if kube.Terminating(p.resource) {
		// A deletion that goes well needs no status at all.
		return !slices.ContainsFunc(p.targets, func(t targetProgress) bool { return t.removalFailed() && t.record.Reason != api.ReasonRemoving }), until
	}
	i := slices.IndexFunc(p.targets, func(t targetProgress) bool { return t.wanted && !p.hasResult(t) })
	if i < 0 {
		return false, until
	}
	// A new resource may be one of thousands, so it gets no status until some Grafana has answered, unless it waits for an evaluation.
	if !p.targets[i].isEdit && !p.content.Evaluating && !p.readyIsStale() && !p.anyWanted(func(t targetProgress) bool { return p.hasResult(t) && t.inputs != taskInputs{} }) {
		return true, until
	}
	for _, t := range p.targets {
		if t.wanted && t.pendingSince.Add(statusDelay).After(until) {
			until = t.pendingSince.Add(statusDelay)
		}
	}
	if p.now.Before(until) {
		return true, until
	}
	return false, time.Time{}
}

// readyIsStale reports that the stored status looks current and Ready, but is about other content. That is so if the source changed while no operator ran.
func (p progress) readyIsStale() bool {
	status := p.resource.GetSyncStatus()
	return status.ObservedGeneration == p.wanted.generation && meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady) &&
		slices.ContainsFunc(status.Instances, func(r api.InstanceStatus) bool {
			return r.Held() && (r.Digest != p.wanted.digest || r.Seal != p.wanted.seal)
		})
}

// status returns the new status, without its conditions, and when that changes by the passing of time alone.
func (p progress) status() (status *api.SyncStatus, changes requeue.Deadline) {
	status = p.resource.GetSyncStatus().DeepCopy()
	status.Choices, status.Instances = p.choices, nil
	for _, t := range p.targets {
		record, until := p.record(t)
		status.Instances = append(status.Instances, record)
		changes.NoLaterThan(until)
	}
	good := p.content.LastGood
	if p.anyWanted(func(t targetProgress) bool { return p.hasResult(t) && t.err == nil }) {
		good = p.content.Wanted()
	}
	if good != nil {
		status.Source, status.Layers, status.Digest = good.Source, good.Layers, good.Digest
	}
	p.content.RecordDownload(status)
	if p.syncNow.Value != "" && !p.anyWanted(func(t targetProgress) bool { return !p.hasResult(t) || t.recordSyncNow != p.syncNow }) {
		status.LastHandledSyncNow = p.syncNow.Value
	}
	return status, changes
}

// record returns a target's entry in status.instances, and until when it holds if that is limited.
func (p progress) record(t targetProgress) (record api.InstanceStatus, until time.Time) {
	switch record = t.record; {
	case t.removal.action == removal.Hold:
		record.Reason, record.Message = api.ReasonRemoving, "it is part of a mass removal; see this Grafana's RemovalHeld condition"
	case t.RemovingSince != nil && ownership.IsSomeoneElses(record):
		// The reason stays, since it tells the count of pending removals that there is nothing to remove.
	case t.RemovingSince != nil && !t.removalFailed():
		record.Reason, record.Message = api.ReasonRemoving, ""
	case t.wanted && !p.hasResult(t):
		record.Reason, record.Message = api.ReasonProgressing, ""
	case waitsForAnother(record) && p.now.Before(t.conflictSince.Add(p.successorWait)):
		// In a rename or a swap, the other resource is about to go or to change. Stalling now would fail the applier's sync.
		record.Reason, until = api.ReasonProgressing, t.conflictSince.Add(p.successorWait)
	}
	return record, until
}

// waitsForAnother reports whether another resource has the uid or the title that this one needs.
func waitsForAnother(record api.InstanceStatus) bool {
	return record.Reason == api.ReasonUIDConflict || record.Reason == api.ReasonTitleConflict && record.TitleHeldBy != ""
}

// ready returns the Ready condition for a new status. The first problem on the way from the source to Grafana gives the reason.
func (p progress) ready(status *api.SyncStatus) kube.Condition {
	terminating := kube.Terminating(p.resource)
	if err := p.content.Err; err != nil {
		if i := slices.IndexFunc(p.targets, func(t targetProgress) bool { return t.wanted && p.hasResult(t) && t.err != nil }); i >= 0 {
			err = fmt.Errorf("%w; %s: %s", err, p.targets[i].record.Name, p.targets[i].record.Message)
		} else if status.Source != nil {
			err = fmt.Errorf("%w; Grafana keeps the last good version, from %s", err, status.Source.Name)
		}
		return kube.Failed(err)
	}
	if p.grafanas.Err != nil && !terminating {
		return kube.Failed(p.grafanas.Err)
	}
	for _, pick := range p.content.Picks {
		if err := pick.ContestedError(); err != nil {
			return kube.Failed(err)
		}
	}

	var records []api.InstanceStatus
	for i, t := range p.targets {
		if t.wanted || terminating {
			records = append(records, status.Instances[i])
		}
	}
	switch worst := slices.MaxFunc(records, func(a, b api.InstanceStatus) int { return cmp.Compare(severity(a.Reason), severity(b.Reason)) }); worst.Reason {
	case api.ReasonSynced, api.ReasonDrifted:
		message, note := "synced to "+worst.Name, ""
		if len(records) > 1 {
			message = fmt.Sprintf("synced to %d instances", len(records))
		}
		if i := slices.IndexFunc(records, func(r api.InstanceStatus) bool { return r.Reason == api.ReasonSynced && r.Message != "" }); i >= 0 {
			note = records[i].Message
		}
		return kube.Succeeded(api.ReasonSynced, p.withNotes(message, note))
	case api.ReasonStandby, api.ReasonBorrowed:
		return kube.Succeeded(worst.Reason, p.withNotes(worst.Message, ""))
	case api.ReasonProgressing, api.ReasonRemoving:
		return kube.Failed(fault.New(worst.Reason, "waiting for Grafana %s", worst.Name))
	default:
		return kube.Failed(fault.New(worst.Reason, "%s: %s", worst.Name, worst.Message))
	}
}

// severity orders reasons by how much they need someone's attention.
func severity(reason string) int {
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

// withNotes adds to a message everything that is worth knowing about a resource that is Ready.
func (p progress) withNotes(message, syncNote string) string {
	parts := append([]string{message}, p.notes...)
	for _, t := range p.targets {
		if t.removal.action == removal.Hold {
			parts = append(parts, fmt.Sprintf("the removal of uid %s from %s is held; see that Grafana", t.UID, t.Grafana))
		}
	}
	for _, pick := range p.content.Picks {
		parts = append(parts, pick.Advice())
	}
	parts = append(parts, syncNote)
	if len(p.grafanas.RefusedBy) > 0 {
		parts = append(parts, selection.Refusal(p.grafanas.RefusedBy, p.resource.GetNamespace()).Error())
	}
	if p.grafanas.Barred != nil {
		parts = append(parts, p.grafanas.Barred.Error())
	}
	parts = append(parts, p.grafanas.SecretAdvice())
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// hasCurrentContent reports whether the status says that every Grafana has this revision.
func hasCurrentContent(resource api.Resource, current *desired.Revision) bool {
	status := resource.GetSyncStatus()
	return current != nil && status.Digest == current.Digest &&
		equality.Semantic.DeepEqual(status.Source, current.Source) && slices.Equal(status.Layers, current.Layers) &&
		status.ObservedGeneration == resource.GetGeneration() && meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)
}

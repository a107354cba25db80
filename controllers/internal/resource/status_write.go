package resource

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/selection"
)

// updateStatus computes the status and writes it, unless results that are on their way make that needless.
func (r *Reconciler) updateStatus(ctx context.Context, s *scope, claims plan, notes []string) error {
	p := progress{
		resource: s.resource, grafanas: s.grafanas, content: s.content, wanted: s.wantedVersion(), notes: notes,
		choices: s.state.content.Choices, syncNow: s.state.syncNow, now: s.now, successorWait: r.Options.SuccessorWait,
	}
	// Each target is copied once, so that a task which ends now can't make the parts of the status disagree.
	for _, claim := range claims {
		p.targets = append(p.targets, targetProgress{claim, s.state.snapshot(claim.Target)})
	}
	if postponed, until := p.postpone(); postponed {
		s.next.NoLaterThan(until)
		return nil
	}
	status, changes := p.status()
	s.next.NoLaterThan(changes.At)
	return r.writeStatus(ctx, s, status, p.ready(status))
}

// writeFailure is for a reconcile that queued no task, and leaves the rest of the status as it is.
// The failure is also the answer to a sync-now request.
func (r *Reconciler) writeFailure(ctx context.Context, s *scope, ready kube.Condition) error {
	status := s.resource.GetSyncStatus().DeepCopy()
	if s.content.Undecided {
		status.Choices = s.state.content.Choices
	}
	status.LastHandledSyncNow = cmp.Or(s.state.syncNow.Value, status.LastHandledSyncNow)
	return r.writeStatus(ctx, s, status, ready)
}

// writeStatus adds the conditions to a status, and writes it if it has changed.
func (r *Reconciler) writeStatus(ctx context.Context, s *scope, status *api.SyncStatus, ready kube.Condition) error {
	status.Secrets = selection.SecretStatus(s.resource)
	kube.SetReady(&status.Status, s.resource.GetGeneration(), ready)
	var drift []string
	for _, record := range status.Instances {
		if record.Reason == api.ReasonDrifted {
			drift = append(drift, record.Name+": "+record.Message)
		}
	}
	kube.SetWhileTrue(&status.Status, api.ConditionDrifted, len(drift) > 0, api.ReasonDrifted, strings.Join(drift, "; "))

	before := *s.resource.GetSyncStatus()
	if equality.Semantic.DeepEqual(&before, status) || s.isDeletedCopy() {
		return nil
	}
	*s.resource.GetSyncStatus() = *status
	if err := r.Cluster.UpdateStatus(ctx, r.mapping, s.resource); err != nil {
		*s.resource.GetSyncStatus() = before
		return err
	}
	s.state.writtenVersion = kube.Version(s.resource)

	if was := meta.FindStatusCondition(before.Conditions, api.ConditionReady); was != nil && was.Reason != ready.Reason || ready.Status == metav1.ConditionFalse {
		log.FromContext(ctx).Info("Status changed", "ready", ready.Status, "reason", ready.Reason, "message", ready.Message)
	}
	r.emitEvents(s, &before, status)
	return nil
}

// emitEvents tells of what is new in a status that has been written.
func (r *Reconciler) emitEvents(s *scope, before, after *api.SyncStatus) {
	r.Cluster.WarnOfNewProblems(s.resource, before.Conditions, after.Conditions)
	if before.Secrets == nil && after.Secrets != nil && len(after.Secrets.UnlistedInstances) > 0 {
		r.Cluster.Event(s.resource, corev1.EventTypeWarning, api.ReasonNamespaceNotAllowed, selection.UnlistedWarning(after.Secrets.UnlistedInstances))
	}
	switch from, to := before.Source, after.Source; {
	case from == nil || to == nil:
	case from.Name != to.Name:
		r.Cluster.Event(s.resource, corev1.EventTypeNormal, api.ReasonSourceSwitched, fmt.Sprintf("switched from %s to %s", from.Name, to.Name))
	case from.Revision != to.Revision && from.Revision != "" && to.Revision != "":
		note := fmt.Sprintf("%s changed from %s to %s", to.Name, from.Revision, to.Revision)
		if s.content.GaveUp(from.Revision) {
			note += "; the earlier file was needed again, and the server no longer has it; set spec.sha256 to refuse other content"
		}
		r.Cluster.Event(s.resource, corev1.EventTypeNormal, api.ReasonContentChanged, note)
	}
}

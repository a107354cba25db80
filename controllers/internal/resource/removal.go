package resource

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/requeue"
)

// removalDecision is what removal.Decide said about a claim in this reconcile.
type removalDecision struct {
	cause  removal.Cause
	action removal.Action
	// epoch is the instance's epoch at the time. If Grafana has come back since, successors get a new chance first.
	epoch uint64
}

// decideRemoval gathers the facts about a claim that is being removed, and gives them to removal.Decide.
func (r *Reconciler) decideRemoval(ctx context.Context, s *scope, all plan, claim ownership.Claim) (removalDecision, error) {
	var g api.Grafana
	if err := r.Cluster.Cache.Get(ctx, kube.ParseName(claim.Grafana), &g, client.UnsafeDisableDeepCopy); err != nil {
		return removalDecision{action: removal.Wait}, client.IgnoreNotFound(err) // the Grafana's deletion enqueues the resource
	}
	cause, err := r.removalCause(ctx, s, all, claim)
	if err != nil {
		return removalDecision{}, err
	}
	health, object := r.Pool.StateOf(claim.Grafana), removal.Object{Kind: r.Kind.Name, UID: claim.UID}
	f := removal.Facts{
		Cause: cause, Since: r.waitingSince(claim, health), Grace: r.Options.SuccessorWait, WaitForOthers: r.Options.WaitForOthers,
		Guarded: r.Removals.Guarded(ctx, &g), State: removal.StateOf(g.Status.MassRemoval, object, kube.Terminating(s.resource)),
		TakenOver:         kube.Terminating(s.resource) && r.isHeldByAnother(ctx, claim.Target),
		AwaitsReplacement: awaitsReplacement(s, all, claim),
		AwaitsOthers:      r.Unreconciled.Delays(s.name.Namespace) || r.dependentsAreBeingDeleted(ctx, s, claim),
	}
	if f.State == removal.Unlisted && cause.MayBeHeld(f.Guarded) {
		if f.Batch, err = r.Removals.Batch(ctx, &g, object, claim.RemovingSince.Time, s.now); err != nil {
			return removalDecision{}, err
		}
	}

	decision := removal.Decide(f, s.now)
	switch {
	case decision.Action == removal.Hold && f.State == removal.Unlisted:
		// The resource is enqueued once the Grafana's status lists the object. If the batch shrinks first, that never happens.
		s.next.NoLaterThan(s.now.Add(requeue.MaxRetry))
	case !decision.Until.IsZero() && f.AwaitsOthers && !s.now.Before(f.Since.Add(f.Grace)):
		s.next.NoLaterThan(s.now.Add(requeue.FirstRetry)) // no event shows when the other resources are done
	default:
		s.next.NoLaterThan(decision.Until)
	}
	return removalDecision{cause, decision.Action, health.Epoch}, nil
}

func (r *Reconciler) removalCause(ctx context.Context, s *scope, all plan, claim ownership.Claim) (removal.Cause, error) {
	if uninstalling, err := r.Cluster.Uninstalling(ctx, r.uninstallKinds(s.resource)...); uninstalling || err != nil {
		return removal.Uninstalled, err
	}
	return r.Removals.Cause(ctx, s.resource, all.claims(), claim)
}

// uninstallKinds lists the kinds whose CRD, by being deleted, would explain why a resource is terminating.
func (r *Reconciler) uninstallKinds(resource api.Resource) []string {
	if !kube.Terminating(resource) {
		return nil
	}
	if setKind, _, isMember := members.SetOf(resource); isMember {
		return []string{r.Kind.Name, setKind.Name}
	}
	return []string{r.Kind.Name}
}

// waitingSince is when the wait for a successor began. The wait starts again when
// Grafana or the operator comes back, because no successor could act in the meantime.
func (r *Reconciler) waitingSince(claim ownership.Claim, health instance.State) time.Time {
	// Timestamps are rounded down to the second, which would shorten the wait by half a second on average.
	since := claim.RemovingSince.Add(min(r.Options.SuccessorWait/10, time.Second/2))
	if health.Ready() && health.ReadySince.After(since) {
		return health.ReadySince
	}
	return since
}

// isHeldByAnother reports that a resource which still wants the target has recorded that it holds it.
func (r *Reconciler) isHeldByAnother(ctx context.Context, target ownership.Target) bool {
	return slices.ContainsFunc(r.Kind.WithUID(ctx, target.UID), func(other api.Resource) bool {
		wants := slices.ContainsFunc(ownership.ClaimsOf(other), func(c ownership.Claim) bool { return c.Target == target && c.RemovingSince == nil })
		return wants && ownership.RecordOf(other, target).Held()
	})
}

// awaitsReplacement reports that the resource's uid has changed, and that the object with the new uid does not exist yet.
func awaitsReplacement(s *scope, all plan, claim ownership.Claim) bool {
	if kube.Terminating(s.resource) || s.grafanas.Err == nil && !slices.Contains(s.grafanas.Names, claim.Grafana) {
		return false
	}
	target, ok := all.wantedOn(claim.Grafana)
	if !ok {
		return true
	}
	replacement := s.state.snapshot(target)
	return replacement.recordVersion != s.wantedVersion() || replacement.err != nil
}

// dependentsAreBeingDeleted reports that resources which may refer to this one's object are being deleted too, and should go first.
func (r *Reconciler) dependentsAreBeingDeleted(ctx context.Context, s *scope, claim ownership.Claim) bool {
	for _, later := range r.Kinds {
		if slices.Contains(later.After, r.Kind.Name) && len(later.DeletingFrom(ctx, claim.Grafana)) > 0 {
			return true
		}
	}
	return slices.ContainsFunc(r.Kinds.InFolder(ctx, claim.Grafana, s.state.snapshot(claim.Target).record.UID), func(other api.Resource) bool {
		return kube.Terminating(other) && other.GetUID() != s.resource.GetUID()
	})
}

// removalEnded reports whether there is nothing more to do about a claim. failure says why, if the removal did not succeed.
func (r *Reconciler) removalEnded(ctx context.Context, s *scope, claim ownership.Claim) (ended bool, failure string) {
	if !slices.Contains(s.grafanas.Existing, claim.Grafana) {
		return true, "that resource is gone"
	}
	t, policy := s.state.snapshot(claim.Target), s.resource.GetSyncSpec().DeletionPolicy
	if !t.inputs.removingSince.Equal(claim.RemovingSince.Time) || t.inputs.deletionPolicy != policy || t.pending {
		return false, ""
	}
	if t.err == nil {
		return true, ""
	}

	timeout, shortTimeout := r.Options.CleanupTimeout, r.Options.WaitForOthers
	if policy == api.DeletionOrphan {
		timeout = min(timeout, shortTimeout) // the object stays anyway, and only its mark would change
	}
	if r.Cluster.NamespaceIsTerminating(ctx, kube.ParseName(claim.Grafana).Namespace) {
		timeout = 0
	}
	if t.record.Reason == api.ReasonRemoving {
		timeout += shortTimeout // Grafana answers, and the removal is under way
	}
	// The timeout may have passed while the operator was down or the removal was held, so this process tries for a while in any case.
	deadline := slices.MaxFunc([]time.Time{claim.RemovingSince.Add(timeout), t.removalBegan.Add(min(timeout, shortTimeout))}, time.Time.Compare)
	if s.now.Before(deadline) {
		s.next.NoLaterThan(deadline)
		return false, ""
	}
	return true, t.err.Error()
}

// event is an Event that is emitted only once the claims are stored.
type event struct{ eventType, reason, note string }

// leftBehindEvent is for a removal that has failed for good.
func (r *Reconciler) leftBehindEvent(ctx context.Context, s *scope, all plan, claim ownership.Claim, failure string) event {
	// An uninstall deletes the Grafana resources first. That is no failure, as the object is meant to stay.
	if cause, err := r.removalCause(ctx, s, all, claim); err == nil && !cause.Removes() {
		return r.keptEvent(s, claim, cause)
	}
	fate := "may be left"
	if s.resource.GetSyncSpec().DeletionPolicy == api.DeletionOrphan {
		fate = "may still be marked as ours"
	}
	return event{corev1.EventTypeWarning, api.ReasonLeftBehind,
		fmt.Sprintf("%s %s %s in Grafana %s: %s", r.Kind.Remote.Noun(), s.state.snapshot(claim.Target).record.UID, fate, claim.Grafana, failure)}
}

// keptEvent is for an object that stays in Grafana on purpose.
func (r *Reconciler) keptEvent(s *scope, claim ownership.Claim, cause removal.Cause) event {
	why := string(cause)
	if cause.Removes() {
		why = "it is part of a mass removal; see that Grafana's RemovalHeld condition"
	}
	return event{corev1.EventTypeNormal, api.ReasonKept,
		fmt.Sprintf("%s %s stays in Grafana %s: %s", r.Kind.Remote.Noun(), s.state.snapshot(claim.Target).record.UID, claim.Grafana, why)}
}

package grafana

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
)

// updateStatus writes the status if it has changed, and emits an Event for each new failure.
// stored is false if the write failed or the Grafana has been deleted.
func (r *Reconciler) updateStatus(ctx context.Context, s *scope, result outcome, running *instance.Instance) (stored bool, err error) {
	g, before := s.grafana, s.grafana.Status
	syncedNow := s.state.syncNow.Value != "" && running.EnsureEpochAfter(s.state.syncNow.At)
	result.notes = slices.Concat(result.notes, heldRemovalNote(g), s.state.cleanupFailures)
	health, home := running.State(), homeResult{Home: desiredHome(g)}
	home.tried, home.err = running.KeepHome(home.Home)

	after := computeStatus(g, result, health, home)
	if syncedNow {
		after.LastHandledSyncNow = s.state.syncNow.Value
	}
	if equality.Semantic.DeepEqual(&before, after) {
		return true, nil
	}

	g.Status = *after.DeepCopy()
	err = r.Cluster.Client.Status().Update(ctx, g)
	s.state.writtenVersion = kube.Version(g)
	switch {
	case kube.LostRace(err):
		return false, err
	case r.Cluster.IsGone(ctx, g, err):
		return false, nil
	case err != nil:
		// Events are now all that users see, so the Events below are emitted too.
		err = fault.Stable(fmt.Errorf("writing the status: %w", err))
		r.Cluster.Warn(g, err)
	}
	r.warnOfNewProblems(g, before.Conditions, after.Conditions, result)
	return err == nil, err
}

func (r *Reconciler) warnOfNewProblems(g *api.Grafana, before, after []metav1.Condition, result outcome) {
	r.Cluster.WarnOfNewProblems(g, before, after)

	storage, reported := result.workload.storage, messageOf(before, api.ConditionStorageReady)
	if storage.failing() && !storage.Transient() && storage.Reason != fault.Reason(result.problem) && !strings.Contains(reported, storage.Message) {
		r.Cluster.Event(g, corev1.EventTypeWarning, storage.Reason, storage.Message)
	}
	if !strings.Contains(reported, storage.retainedPVCs) {
		r.Cluster.Event(g, corev1.EventTypeWarning, api.ReasonClaimRetained, storage.retainedPVCs)
	}
	// Ready is Unknown while the Grafana is suspended, and WarnOfNewProblems looks only for False.
	if g.Spec.Suspend && result.problem != nil && messageOf(before, api.ConditionReady) != messageOf(after, api.ConditionReady) {
		r.Cluster.Warn(g, result.problem)
	}
}

func messageOf(conditions []metav1.Condition, conditionType string) string {
	return cmp.Or(meta.FindStatusCondition(conditions, conditionType), &metav1.Condition{}).Message
}

// reportInOtherShard reports this shard's own failure in an Event, because the Grafana's shard writes the status.
func (r *Reconciler) reportInOtherShard(g *api.Grafana, running *instance.Instance, problem error) {
	// The Grafana's shard also sets the home dashboard. This shard clears its own request, which gives no result to report.
	_, _ = running.KeepHome(instance.Home{})
	if problem != nil {
		r.Cluster.Warn(g, fmt.Errorf("shard %s: %w", r.Cluster.Shard, problem))
	}
}

// computeStatus returns a Grafana's next status, and changes none of its arguments.
func computeStatus(g *api.Grafana, result outcome, health instance.State, home homeResult) *api.GrafanaStatus {
	status := g.Status.DeepCopy()
	status.Choices, status.Version = result.choices, cmp.Or(health.Version, status.Version)
	ready := readyCondition(g, result, health)
	kube.SetReady(&status.Status, g.Generation, ready)

	switch storage := result.workload.storage; {
	case g.Managed() && !storage.checked && meta.FindStatusCondition(status.Conditions, api.ConditionStorageReady) != nil:
		kube.SetCondition(&status.Status, api.ConditionStorageReady,
			kube.Condition{Status: metav1.ConditionUnknown, Reason: ready.Reason, Message: "the claim is not checked; see Ready"})
	case storage.Reason == "":
		meta.RemoveStatusCondition(&status.Conditions, api.ConditionStorageReady)
	default:
		condition := kube.Succeeded(storage.Reason, strings.TrimSuffix(storage.Message+"; "+storage.retainedPVCs, "; "))
		if !storage.Ready {
			condition.Status = metav1.ConditionFalse
		}
		kube.SetCondition(&status.Status, api.ConditionStorageReady, condition)
	}

	// The home dashboard has a condition of its own, because that dashboard may be applied only once the Grafana is Ready.
	switch {
	case home.UID == "":
		meta.RemoveStatusCondition(&status.Conditions, api.ConditionPreferencesApplied)
	case !home.tried:
		kube.SetCondition(&status.Status, api.ConditionPreferencesApplied,
			kube.Condition{Status: metav1.ConditionUnknown, Reason: api.ReasonProgressing, Message: "waiting for Grafana"})
	case home.err != nil:
		kube.SetCondition(&status.Status, api.ConditionPreferencesApplied, kube.Failed(home.err))
	case home.Unset:
		status.HomeDashboardUID = ""
		meta.RemoveStatusCondition(&status.Conditions, api.ConditionPreferencesApplied)
	default:
		status.HomeDashboardUID = home.UID
		kube.SetCondition(&status.Status, api.ConditionPreferencesApplied, kube.Succeeded(api.ReasonSynced, "the home dashboard is "+home.UID))
	}

	// This covers RemovalHeld, which the reconciler of mass removals writes.
	for i := range status.Conditions {
		status.Conditions[i].ObservedGeneration = g.Generation
	}
	return status
}

func readyCondition(g *api.Grafana, result outcome, health instance.State) kube.Condition {
	if g.Spec.Suspend {
		message := "spec.suspend is true, so the workload and preferences are left as they are"
		if result.problem != nil {
			message += "; " + result.problem.Error()
		}
		return kube.Condition{Status: metav1.ConditionUnknown, Reason: api.ReasonSuspended, Message: message}
	}
	if fault.Unexpected(result.problem) {
		return kube.Failed(result.problem)
	}
	if _, err := metav1.LabelSelectorAsSelector(g.Spec.AllowedNamespaces); err != nil {
		return kube.Failed(fault.New(api.ReasonInvalidSpec, "spec.allowedNamespaces: %w", err))
	}
	if err := cmp.Or(result.problem, result.rollout, health.Err); err != nil {
		return kube.Failed(err)
	}
	return kube.Succeeded(api.ReasonConnected, strings.Join(append([]string{"Grafana answers and accepts the credentials"}, result.notes...), "; "))
}

func heldRemovalNote(g *api.Grafana) []string {
	if meta.IsStatusConditionTrue(g.Status.Conditions, api.ConditionRemovalHeld) {
		return []string{"a mass removal is held; see the RemovalHeld condition"}
	}
	return nil
}

// homeResult is the home dashboard that the instance was asked to set, and how its last try went.
type homeResult struct {
	instance.Home
	tried bool
	err   error
}

// desiredHome returns the home dashboard in the spec. If the spec names none, the one that the operator set earlier is to be unset.
func desiredHome(g *api.Grafana) instance.Home {
	if g.Spec.Suspend {
		return instance.Home{}
	}
	if preferences := g.Spec.Preferences; preferences != nil && preferences.HomeDashboardUID != "" {
		return instance.Home{UID: preferences.HomeDashboardUID}
	}
	return instance.Home{UID: g.Status.HomeDashboardUID, Unset: true}
}

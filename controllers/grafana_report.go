package controllers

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
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/workload"
)

// report writes the status, if it has changed, and emits an Event for each new failure.
func (p *grafanaPass) report(ctx context.Context, running *instance.Instance) error {
	status := &p.grafana.Status
	before := status.DeepCopy()
	if request := p.memory.syncRequest; request.value != "" && running.CheckedSince(request.at) {
		status.LastHandledSyncNow = request.value
	}
	state := running.State()
	status.Choices, status.Version = p.choices, cmp.Or(state.Version, status.Version)
	p.readiness(state).applyTo(&status.Status, p.grafana.Generation)
	p.reportStorage()
	p.reportHome(running)
	for i := range status.Conditions {
		status.Conditions[i].ObservedGeneration = status.ObservedGeneration
	}
	if equality.Semantic.DeepEqual(before, status) {
		return nil
	}

	after := slices.Clone(status.Conditions)
	err := p.writer.Status().Update(ctx, p.grafana)
	p.memory.written = versionOf(p.grafana)
	switch {
	case outOfDate(err):
		return err
	case p.isGone(ctx, p.grafana, err):
		p.superseding, p.layers = nil, nil // The choices were not stored, so no generation may be superseded.
		return nil
	case err != nil:
		// Events are then all that users see, so the others are still emitted.
		err = fault.Stable(fmt.Errorf("writing the status: %w", err))
		p.warn(err)
	}
	p.announce(p.grafana, before.Conditions, after)
	p.announceStorage(messageOf(before.Conditions, api.ConditionStorageReady))
	// Ready is not false while the Grafana is suspended, so announce has passed over the problem.
	if p.grafana.Spec.Suspend && p.problem != nil && messageOf(before.Conditions, api.ConditionReady) != messageOf(after, api.ConditionReady) {
		p.warn(p.problem)
	}
	return err
}

func messageOf(conditions []metav1.Condition, condition string) string {
	return cmp.Or(meta.FindStatusCondition(conditions, condition), &metav1.Condition{}).Message
}

func (p *grafanaPass) warn(err error) {
	p.event(p.grafana, corev1.EventTypeWarning, fault.Reason(err), err.Error())
}

func (p *grafanaPass) readiness(state instance.State) verdict {
	if p.grafana.Spec.Suspend {
		message := "spec.suspend is true, so the workload and preferences are left as they are"
		if p.problem != nil {
			message += "; " + p.problem.Error()
		}
		return verdict{metav1.ConditionUnknown, api.ReasonSuspended, message}
	}
	if fault.Unexpected(p.problem) {
		return failed(p.problem)
	}
	if _, err := metav1.LabelSelectorAsSelector(p.grafana.Spec.AllowedNamespaces); err != nil {
		return failed(fault.New(api.ReasonInvalidSpec, "spec.allowedNamespaces: %w", err))
	}
	var rollout error
	if p.grafana.Managed() {
		rollout = workload.Rollout(p.found.deployment)
	}
	if err := cmp.Or(p.problem, rollout, state.Err); err != nil {
		return failed(err)
	}
	if meta.IsStatusConditionTrue(p.grafana.Status.Conditions, api.ConditionRemovalHeld) {
		p.notes = append(p.notes, "a mass removal is held; see the RemovalHeld condition")
	}
	return succeeded(api.ReasonConnected, strings.Join(slices.Concat([]string{"Grafana answers and accepts the credentials"}, p.notes, p.memory.notSuperseded), "; "))
}

func (p *grafanaPass) setCondition(condition string, v verdict) {
	meta.SetStatusCondition(&p.grafana.Status.Conditions, metav1.Condition{
		Type: condition, Status: v.ready, Reason: v.reason, Message: fault.Clip(v.message, maxMessage),
	})
}

func (p *grafanaPass) reportStorage() {
	conditions := &p.grafana.Status.Conditions
	result := verdict{metav1.ConditionFalse, p.storage.Reason, strings.TrimSuffix(p.storage.Message+"; "+p.stranded, "; ")}
	switch {
	case p.grafana.Managed() && !p.storageSeen && meta.FindStatusCondition(*conditions, api.ConditionStorageReady) != nil:
		result = verdict{metav1.ConditionUnknown, meta.FindStatusCondition(*conditions, api.ConditionReady).Reason, "the claim is not checked; see Ready"}
	case p.storage.Reason == "":
		meta.RemoveStatusCondition(conditions, api.ConditionStorageReady)
		return
	case p.storage.Ready:
		result.ready = metav1.ConditionTrue
	}
	p.setCondition(api.ConditionStorageReady, result)
}

func (p *grafanaPass) announceStorage(before string) {
	if f := p.storage; f.Reason != "" && !f.Ready && !f.Transient() && f.Reason != fault.Reason(p.problem) && !strings.Contains(before, f.Message) {
		p.event(p.grafana, corev1.EventTypeWarning, f.Reason, f.Message)
	}
	if !strings.Contains(before, p.stranded) {
		p.event(p.grafana, corev1.EventTypeWarning, api.ReasonClaimRetained, p.stranded)
	}
}

// reportHome hands the home dashboard to the instance. It has a condition of its own, because
// that dashboard may be applied only once the Grafana is Ready.
func (p *grafanaPass) reportHome(running *instance.Instance) {
	status := &p.grafana.Status
	wish := instance.Home{UID: cmp.Or(p.grafana.Spec.Preferences, &api.GrafanaPreferences{}).HomeDashboardUID}
	switch {
	case p.grafana.Spec.Suspend:
		wish = instance.Home{}
	case wish.UID == "":
		wish = instance.Home{UID: status.HomeDashboardUID, Unset: true}
	}

	switch tried, err := running.KeepHome(wish); {
	case wish.UID == "":
		meta.RemoveStatusCondition(&status.Conditions, api.ConditionPreferencesApplied)
	case !tried:
		p.setCondition(api.ConditionPreferencesApplied, verdict{metav1.ConditionUnknown, api.ReasonProgressing, "waiting for Grafana"})
	case err != nil:
		p.setCondition(api.ConditionPreferencesApplied, failed(err))
	case wish.Unset:
		status.HomeDashboardUID = ""
		meta.RemoveStatusCondition(&status.Conditions, api.ConditionPreferencesApplied)
	default:
		status.HomeDashboardUID = wish.UID
		p.setCondition(api.ConditionPreferencesApplied, succeeded(api.ReasonSynced, "the home dashboard is "+wish.UID))
	}
}

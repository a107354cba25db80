package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
)

const listedFailures = 20

// tally is all that a set's status is made from.
type tally struct {
	plan     members.Plan
	families map[types.NamespacedName]members.Family
	// failures starts with the writes that were refused.
	failures  []api.MemberFailure
	surveyErr error
}

func (r *setReconciler) report(ctx context.Context, set *api.GrafanaDashboardSet, t tally) error {
	before := set.Status.DeepCopy()
	result := suspended
	if !set.Spec.Suspend {
		result = t.count(set)
		if result.ready == metav1.ConditionTrue {
			result.message = strings.Join(append([]string{result.message}, t.warnings()...), "; ")
		}
	}
	return r.writeStatus(ctx, set, before, result)
}

// reportFailure is for an error that ended a pass, and leaves the rest of the status as it was stored.
func (r *setReconciler) reportFailure(ctx context.Context, name types.NamespacedName, v verdict) error {
	var set api.GrafanaDashboardSet
	if err := r.cache.Get(ctx, name, &set); err != nil {
		return err
	}
	return r.writeStatus(ctx, &set, set.Status.DeepCopy(), v)
}

func (r *setReconciler) writeStatus(ctx context.Context, set *api.GrafanaDashboardSet, before *api.GrafanaDashboardSetStatus, result verdict) error {
	result.applyTo(&set.Status.Status, set.Generation)
	if equality.Semantic.DeepEqual(before, &set.Status) {
		return nil
	}
	if err := r.writer.Status().Update(ctx, set); err != nil {
		return err
	}
	r.announce(set, before.Conditions, set.Status.Conditions)
	return nil
}

// count fills in the set's status, but for its conditions.
func (t tally) count(set *api.GrafanaDashboardSet) verdict {
	status, plan, failures := &set.Status, t.plan, slices.Clone(t.failures)
	status.Members, status.Ready = int32(len(plan.Declared)+len(plan.Create)), 0
	status.Skipped, status.Leaving = int32(plan.Skipped), int32(plan.Undeclared)
	status.Missing, status.MissingChangedAt = plan.Missing, plan.MissingChangedAt

	updating, followed := sets.New[types.UID](), sets.New[types.NamespacedName]()
	for _, member := range plan.Update {
		updating.Insert(member.UID)
	}
	for _, member := range plan.Declared {
		family := members.IDOf(member).Family
		followed.Insert(family)
		switch ready := meta.FindStatusCondition(member.Status.Conditions, api.ConditionReady); {
		case ready == nil, ready.ObservedGeneration != member.Generation, updating.Has(member.UID), ready.Reason == api.ReasonProgressing:
		case ready.Status == metav1.ConditionTrue:
			status.Ready++
		case !t.families[family].Unsettled || ready.Reason != api.ReasonKeyNotFound:
			failures = append(failures, api.MemberFailure{Name: member.Name, Reason: ready.Reason, Message: fault.Clip(ready.Message, 512)})
		}
	}
	unsettled := false
	for name, family := range t.families {
		unsettled = unsettled || family.Unsettled
		if reason := fault.Reason(family.Err); reason != "" && reason != api.ReasonProgressing && !followed.Has(name) {
			failures = append(failures, api.MemberFailure{Name: name.String(), Reason: reason, Message: family.Err.Error()})
		}
	}
	slices.SortFunc(failures, func(a, b api.MemberFailure) int { return cmp.Compare(a.Name, b.Name) })
	status.Failed, status.Failures = int32(len(failures)), failures[:min(len(failures), listedFailures)]

	switch {
	case t.surveyErr != nil:
		return failed(t.surveyErr)
	case plan.Stalled:
		return failed(fault.New(api.ReasonRemovalHeld,
			"%d of %d dashboards are no longer declared; to remove them, run: kubectl annotate -n %s hbds %s --overwrite %s=%s",
			plan.Held, plan.Undeclared+int(status.Members), set.Namespace, set.Name, api.ConfirmRemovalAnnotation, plan.Confirmation))
	case len(failures) > 0:
		return membersFailed(failures, status.Members)
	case status.Ready < status.Members, unsettled:
		return failed(fault.New(api.ReasonProgressing, "%d of %d dashboards are ready", status.Ready, status.Members))
	case plan.Confirmation != "":
		return succeeded(api.ReasonSynced, fmt.Sprintf(
			"all %d dashboards are ready; %d more are no longer declared, and removing so many will need your confirmation", status.Members, plan.Undeclared))
	case plan.Undeclared > 0:
		return succeeded(api.ReasonSynced, fmt.Sprintf("all %d dashboards are ready; %d more will be removed", status.Members, plan.Undeclared))
	}
	return succeeded(api.ReasonSynced, fmt.Sprintf("all %d dashboards are ready", status.Members))
}

// warnings says what in the ConfigMaps may not work out as their authors meant.
func (t tally) warnings() []string {
	return members.Warnings(t.families)
}

// membersFailed stalls the set only if some member is stalled.
func membersFailed(failures []api.MemberFailure, total int32) verdict {
	reason, names := failures[0].Reason, make([]string, len(failures))
	for i, failure := range failures {
		names[i] = failure.Name + " (" + failure.Reason + ")"
		if !fault.Transient(failure.Reason) {
			reason = api.ReasonMembersFailed
		}
	}
	return failed(fault.New(reason, "%d of %d dashboards failed: %s", len(failures), total, fault.List(names)))
}

package set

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
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
)

const maxListedFailures = 20

// updateStatus writes the status if it has changed, and emits an Event for a new failure.
func (r *Reconciler) updateStatus(ctx context.Context, set *api.GrafanaDashboardSet, status *api.GrafanaDashboardSetStatus) error {
	before := set.Status
	if equality.Semantic.DeepEqual(&before, status) {
		return nil
	}
	set.Status = *status
	if err := r.Cluster.Client.Status().Update(ctx, set); err != nil {
		return err
	}
	r.Cluster.WarnOfNewProblems(set, before.Conditions, set.Status.Conditions)
	return nil
}

// updateReady shows an error that ended a reconcile, and leaves the rest of the status as it was stored.
func (r *Reconciler) updateReady(ctx context.Context, name types.NamespacedName, ready kube.Condition) error {
	set := &api.GrafanaDashboardSet{}
	if err := r.Cluster.Cache.Get(ctx, name, set); err != nil {
		return err
	}
	status := set.Status.DeepCopy()
	kube.SetReady(&status.Status, set.Generation, ready)
	return r.updateStatus(ctx, set, status)
}

// computeStatus returns a set's next status, and changes none of its arguments.
func computeStatus(set *api.GrafanaDashboardSet, result outcome) *api.GrafanaDashboardSetStatus {
	status, plan := set.Status.DeepCopy(), result.plan
	if set.Spec.Suspend {
		kube.SetReady(&status.Status, set.Generation, kube.Suspended)
		return status
	}
	ready, leftOut, failures := countMembers(result)
	status.Members, status.Ready = int32(len(plan.Declared)+len(plan.Create))-leftOut, ready
	status.Skipped, status.Leaving = int32(plan.Skipped), int32(plan.Undeclared)
	status.Missing, status.MissingChangedAt = plan.Missing, plan.MissingChangedAt
	status.Failed, status.Failures = int32(len(failures)), failures[:min(len(failures), maxListedFailures)]
	kube.SetReady(&status.Status, set.Generation, readyCondition(set, result, status, failures))
	return status
}

// countMembers returns the number of ready members, and the failures by name. A family that can't be read and has no members counts as one failure.
// A member that isn't ready is left out if its applier no longer wants its ConfigMap, or reverting a release that added it would not make the set healthy.
func countMembers(result outcome) (readyCount, leftOut int32, failures []api.MemberFailure) {
	failures = slices.Clone(result.failedWrites)
	updating, withMembers := uidsOf(result.plan.Update), sets.New[types.NamespacedName]()
	for _, member := range result.plan.Declared {
		family := members.IDOf(member).Family
		withMembers.Insert(family)
		switch ready := meta.FindStatusCondition(member.Status.Conditions, api.ConditionReady); {
		case ready == nil, ready.ObservedGeneration != member.Generation, updating.Has(member.UID), ready.Reason == api.ReasonProgressing:
		case ready.Status == metav1.ConditionTrue:
			readyCount++
		case result.families[family].Unwanted:
			leftOut++
		case !result.families[family].Unsettled || ready.Reason != api.ReasonKeyNotFound:
			failures = append(failures, api.MemberFailure{Name: member.Name, Reason: ready.Reason, Message: fault.Clip(ready.Message, 512)})
		}
	}
	for name, family := range result.families {
		if reason := fault.Reason(family.Err); reason != "" && reason != api.ReasonProgressing && !withMembers.Has(name) && !family.Unwanted {
			failures = append(failures, api.MemberFailure{Name: name.String(), Reason: reason, Message: family.Err.Error()})
		}
	}
	slices.SortFunc(failures, func(a, b api.MemberFailure) int { return cmp.Compare(a.Name, b.Name) })
	return readyCount, leftOut, failures
}

func readyCondition(set *api.GrafanaDashboardSet, result outcome, counts *api.GrafanaDashboardSetStatus, failures []api.MemberFailure) kube.Condition {
	plan, message := result.plan, fmt.Sprintf("all %d dashboards are ready", counts.Members)
	switch {
	case result.expandErr != nil:
		return kube.Failed(result.expandErr)
	case plan.Stalled:
		return kube.Failed(fault.New(api.ReasonRemovalHeld,
			"%d of %d dashboards are no longer declared; to remove them, run: kubectl annotate -n %s hbds %s --overwrite %s=%s",
			plan.Held, plan.Undeclared+int(counts.Members), set.Namespace, set.Name, api.ConfirmRemovalAnnotation, plan.Confirmation))
	case len(failures) > 0:
		return membersFailed(failures, counts.Members)
	case counts.Ready < counts.Members, result.unsettled():
		return kube.Failed(fault.New(api.ReasonProgressing, "%d of %d dashboards are ready", counts.Ready, counts.Members))
	case plan.Confirmation != "":
		message += fmt.Sprintf("; %d more are no longer declared, and removing so many will need your confirmation", plan.Undeclared)
	case plan.Undeclared > 0:
		message += fmt.Sprintf("; %d more will be removed", plan.Undeclared)
	}
	return kube.Succeeded(api.ReasonSynced, strings.Join(append([]string{message}, members.Warnings(result.families)...), "; "))
}

func (o outcome) unsettled() bool {
	return o.anyFamily(func(f members.Family) bool { return f.Unsettled })
}

// membersFailed gives the set a transient reason if all failures are transient, so the set is Stalled only if a member is.
func membersFailed(failures []api.MemberFailure, total int32) kube.Condition {
	reason, names := failures[0].Reason, make([]string, len(failures))
	for i, failure := range failures {
		names[i] = failure.Name + " (" + failure.Reason + ")"
		if !fault.Transient(failure.Reason) {
			reason = api.ReasonMembersFailed
		}
	}
	return kube.Failed(fault.New(reason, "%d of %d dashboards failed: %s", len(failures), total, fault.List(names)))
}

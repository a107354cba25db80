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
	"hashboard.dev/hashboard/internal/source"
)

const maxListedFailures = 20

// updateStatus writes the status if it has changed, and emits an Event for a new failure.
func (r *Reconciler) updateStatus(ctx context.Context, set api.Set, status *api.SetStatus) error {
	before := *set.GetSetStatus()
	if equality.Semantic.DeepEqual(&before, status) {
		return nil
	}
	*set.GetSetStatus() = *status
	if err := r.Cluster.Client.Status().Update(ctx, set); err != nil {
		return err
	}
	r.Cluster.WarnOfNewProblems(set, before.Conditions, set.GetSetStatus().Conditions)
	return nil
}

// updateReady shows an error that ended a reconcile, and leaves the rest of the status as it was stored.
func (r *Reconciler) updateReady(ctx context.Context, name types.NamespacedName, ready kube.Condition) error {
	set := r.Kind.New()
	if err := r.Cluster.Cache.Get(ctx, name, set); err != nil {
		return err
	}
	status := set.GetSetStatus().DeepCopy()
	kube.SetReady(&status.Status, set.GetGeneration(), ready)
	return r.updateStatus(ctx, set, status)
}

func newFailure(name, reason, message string, from source.Object) api.MemberFailure {
	f := api.MemberFailure{Name: name, Reason: reason, Message: fault.Clip(message, 512)}
	if from.Name != "" {
		f.Source = from.String()
	}
	return f
}

// computeStatus returns a set's next status and all its failures, and changes none of its arguments.
func computeStatus(set api.Set, result outcome) (*api.SetStatus, []api.MemberFailure) {
	status, plan := set.GetSetStatus().DeepCopy(), result.plan
	if set.GetSyncSpec().Suspend {
		kube.SetReady(&status.Status, set.GetGeneration(), kube.Suspended)
		return status, nil
	}
	total, ready, failures := countMembers(result, members.KindOf(set).Copies)
	status.Members, status.Ready = total, ready
	status.Skipped, status.Leaving = int32(plan.Skipped), int32(plan.Undeclared)
	status.Missing, status.MissingChangedAt = plan.Missing, plan.MissingChangedAt
	status.Failed, status.Failures, status.Choices = int32(len(failures)), failures[:min(len(failures), maxListedFailures)], result.choices
	kube.SetReady(&status.Status, set.GetGeneration(), readyCondition(set, result, status, failures))
	return status, failures
}

// countMembers returns the number of members, how many are ready, and the failures by name. A problem with no member counts as one failed member.
// A member that isn't ready is left out if its applier no longer wants its ConfigMap, or reverting a release that added it would not make the set healthy.
func countMembers(result outcome, copies bool) (total, readyCount int32, failures []api.MemberFailure) {
	names, failed := sets.New[string](), sets.New[string]()
	for _, problem := range slices.Concat(result.plan.Problems, result.failedWrites) {
		if !failed.Has(problem.Name) {
			failures = append(failures, newFailure(problem.Name, fault.Reason(problem.Err), problem.Err.Error(), problem.Source))
		}
		failed.Insert(problem.Name)
	}
	for _, problem := range result.plan.Problems {
		names.Insert(problem.Name)
	}
	for _, member := range slices.Concat(result.plan.Declared, result.plan.Create) {
		names.Insert(member.GetName())
	}

	updating, withMembers := uidsOf(result.plan.Update), sets.New[members.FamilyName]()
	for _, member := range result.plan.Declared {
		family := members.IDOf(member).Family
		withMembers.Insert(family)
		switch ready := currentReady(member); {
		case ready == nil:
		case updating.Has(member.GetUID()), failed.Has(member.GetName()), result.plan.IsTakingOver(member):
		case ready.Status == metav1.ConditionTrue:
			readyCount++
		case result.families[family].Unwanted:
			names.Delete(member.GetName())
		case !result.families[family].Unsettled || ready.Reason != api.ReasonKeyNotFound:
			failures = append(failures, newFailure(member.GetName(), ready.Reason, ready.Message, members.SourceOf(member)))
		}
	}
	// A member that reads its own ConfigMap reports for itself that it can't.
	for name, family := range result.families {
		if reason := fault.Reason(family.Err); reason != "" && reason != api.ReasonProgressing && (copies || !withMembers.Has(name)) && !family.Unwanted {
			failures = append(failures, newFailure(name.String(), reason, family.Err.Error(), source.Object{}))
		}
	}
	slices.SortFunc(failures, func(a, b api.MemberFailure) int { return cmp.Compare(a.Name, b.Name) })
	return int32(names.Len()), readyCount, failures
}

// currentReady returns a member's Ready condition, or nil if it has no result for its present spec yet.
func currentReady(member api.Resource) *metav1.Condition {
	ready := meta.FindStatusCondition(member.GetSyncStatus().Conditions, api.ConditionReady)
	if ready == nil || ready.ObservedGeneration != member.GetGeneration() || ready.Reason == api.ReasonProgressing {
		return nil
	}
	return ready
}

func readyCondition(set api.Set, result outcome, counts *api.SetStatus, failures []api.MemberFailure) kube.Condition {
	kind := members.KindOf(set)
	plan, message := result.plan, fmt.Sprintf("all %d %s are ready", counts.Members, kind.Noun)
	switch {
	case result.expandErr != nil:
		return kube.Failed(result.expandErr)
	case plan.Stalled:
		return kube.Failed(fault.New(api.ReasonRemovalHeld,
			"%d of %d %s are no longer declared; to remove them, run: kubectl annotate -n %s %s %s --overwrite %s=%s",
			plan.Held, plan.Undeclared+int(counts.Members), kind.Noun, set.GetNamespace(), kind.ShortName, set.GetName(), api.ConfirmRemovalAnnotation, plan.Confirmation))
	case len(failures) > 0:
		return membersFailed(failures, counts.Members, kind.Noun)
	case counts.Ready < counts.Members, result.unsettled():
		return kube.Failed(fault.New(api.ReasonProgressing, "%d of %d %s are ready", counts.Ready, counts.Members, kind.Noun))
	case plan.Confirmation != "":
		message += fmt.Sprintf("; %d more are no longer declared, and removing so many will need your confirmation", plan.Undeclared)
	case plan.Undeclared > 0:
		message += fmt.Sprintf("; %d more will be removed", plan.Undeclared)
	}
	return kube.Succeeded(api.ReasonSynced, strings.Join(append([]string{message}, plan.Warnings...), "; "))
}

func (o outcome) unsettled() bool {
	return o.anyFamily(func(f members.Family) bool { return f.Unsettled })
}

// membersFailed gives the set a transient reason if all failures are transient, so the set is Stalled only if a member is.
func membersFailed(failures []api.MemberFailure, total int32, noun string) kube.Condition {
	reason, names := failures[0].Reason, make([]string, len(failures))
	for i, failure := range failures {
		names[i] = failure.Name + " (" + failure.Reason + ")"
		if !fault.Transient(failure.Reason) {
			reason = api.ReasonMembersFailed
		}
	}
	return kube.Failed(fault.New(reason, "%d of %d %s failed: %s", len(failures), total, noun, fault.List(names)))
}

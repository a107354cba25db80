// Package set reconciles GrafanaDashboardSets and GrafanaProvisioningSets. It keeps one resource, a member, for each
// thing that the objects which a set selects declare. It never talks to Grafana: members are reconciled like any other resource.
package set

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/controllers/internal/superseded"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/tuning"
)

// Reconciler creates, updates and deletes the members of one kind of set. The package members decides which.
type Reconciler struct {
	Kind    members.Kind
	Kinds   index.Kinds
	Cluster *kube.Cluster
	Sources *kube.Sources
	Cleaner superseded.Cleaner
	Options tuning.Options

	enqueuer kube.Enqueuer
	// states maps each set's name to its *state.
	states sync.Map
	// deletedDespiteFinalizer has the uids of the sets whose deletion did not wait for our finalizer.
	deletedDespiteFinalizer sync.Map
}

// outcome is what one comparison of all members found and did.
type outcome struct {
	// families is empty if the set is suspended, or if expandErr is set.
	families  members.Families
	expandErr error
	// choices is the set's next status.choices.
	choices []api.Choice
	plan    members.Plan
	// failedWrites has the writes of the plan that the API server refused.
	failedWrites []members.Problem
}

// Reconcile compares all members with the set's ConfigMaps, unless the changes since the last comparison can't affect the result.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := r.Kind.New()
	if err := r.Cluster.Cache.Get(ctx, request.NamespacedName, set); err != nil || !r.Cluster.InShard(ctx, set) {
		r.states.Delete(request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	st := r.stateOf(request.NamespacedName)
	ready := meta.IsStatusConditionTrue(set.GetSetStatus().Conditions, api.ConditionReady)
	if wait := st.pace.begin(kube.Version(set), ready, time.Now()); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	if r.stillUpToDate(ctx, set, st) {
		return ctrl.Result{}, nil
	}
	st.upToDateVersion = ""
	result, err := r.reconcileMembers(ctx, set, st)
	if err != nil {
		return r.Cluster.HandleError(ctx, set, err, func(ready kube.Condition) error { return r.updateReady(ctx, request.NamespacedName, ready) })
	}
	st.pace.compared(kube.Version(set), time.Now())
	return result, nil
}

func (r *Reconciler) reconcileMembers(ctx context.Context, set api.Set, st *state) (ctrl.Result, error) {
	existing := r.listMembers(ctx, set)
	st.pace.setBusy(len(existing))
	if kube.Terminating(set) {
		return ctrl.Result{}, r.reconcileDelete(ctx, set, existing)
	}
	if err := r.patchFinalizer(ctx, set, controllerutil.AddFinalizer); err != nil {
		return ctrl.Result{}, err
	}

	// A suspended set has no families, so its plan only copies the set's settings to the members.
	result := outcome{choices: set.GetSetStatus().Choices}
	if !set.GetSyncSpec().Suspend {
		result = r.expand(ctx, set, existing, st)
	}
	plan := members.Decide(set, result.families, existing, time.Now(), r.Options.SuccessorWait)
	log.FromContext(ctx).V(1).Info("Compared all members", "members", len(existing), "create", len(plan.Create), "update", len(plan.Update), "delete", len(plan.Delete))
	st.pace.setBusy(len(existing) + len(plan.Create))
	// The Secret goes first, so that no member refers to a key that it lacks.
	if err := r.updateSecret(ctx, set, plan, existing, st); err != nil {
		return ctrl.Result{}, err
	}
	result.plan, result.failedWrites = plan, r.applyPlan(ctx, set, plan)

	reported := set.GetSetStatus().Failures
	status, failures := computeStatus(set, result)
	if err := r.updateStatus(ctx, set, status); err != nil {
		return ctrl.Result{}, err
	}
	// A set that has read nothing knows of no failures, which doesn't mean that they are over.
	if len(result.families) > 0 {
		r.warnSources(set, plan, failures, reported, st)
	}
	cleaned := r.cleanSuperseded(ctx, set, result.families)
	syncing, err := r.forwardSyncNow(ctx, set, result)
	if err != nil {
		return ctrl.Result{}, err
	}

	next := plan.Next
	if len(result.failedWrites) > 0 || !cleaned || result.needsPolling() {
		next.NoLaterThan(time.Now().Add(requeue.MaxRetry))
	}
	if next.At.IsZero() && result.expandErr == nil && !syncing && len(plan.Create)+len(plan.Update)+plan.Undeclared == 0 {
		// A member that has yet to report will cause another comparison anyway.
		if !r.Kind.Copies && awaitedMembers(plan).Len() == 0 {
			st.markUpToDate(set, existing)
		}
		if set.GetSetStatus().Ready == set.GetSetStatus().Members {
			st.pace.setBusy(0)
		}
	}
	return ctrl.Result{RequeueAfter: next.After()}, nil
}

// needsPolling reports a failure whose end no watch will show.
func (o outcome) needsPolling() bool {
	return errors.As(o.expandErr, new(rulesNotListed)) || fault.Unexpected(o.expandErr) || o.anyFamily(func(f members.Family) bool { return fault.Unexpected(f.Err) })
}

func (o outcome) anyFamily(matches func(members.Family) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.families)), matches)
}

// reconcileDelete deletes the members before it removes the finalizer, so that deleting a set waits until Grafana is cleaned up.
func (r *Reconciler) reconcileDelete(ctx context.Context, set api.Set, existing []api.Resource) error {
	if controllerutil.ContainsFinalizer(set, metav1.FinalizerOrphanDependents) {
		return nil // the garbage collector is still removing the members' owner references
	}
	// An uninstall leaves the members, and so their dashboards, for the reinstalled set to adopt.
	if uninstalling, err := r.Cluster.Uninstalling(ctx, r.Kind.Name); err != nil {
		return err
	} else if uninstalling || len(existing) == 0 {
		return r.patchFinalizer(ctx, set, controllerutil.RemoveFinalizer)
	}
	plan := members.Decide(set, nil, existing, time.Now(), r.Options.SuccessorWait)
	plan.Delete = slices.DeleteFunc(existing, func(member api.Resource) bool { return kube.Terminating(member) })
	if failures := r.applyPlan(ctx, set, plan); len(failures) > 0 {
		return fmt.Errorf("removing member %s: %w", failures[0].Name, failures[0].Err)
	}
	return nil
}

func (r *Reconciler) patchFinalizer(ctx context.Context, set api.Set, change func(client.Object, string) bool) error {
	before := copyOf(set)
	if !change(set, api.Finalizer) {
		return nil
	}
	return r.Cluster.Client.Patch(ctx, set, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func copyOf[T client.Object](object T) T { return object.DeepCopyObject().(T) }

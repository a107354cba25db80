// Package set reconciles GrafanaDashboardSets. It keeps one GrafanaDashboard, a member, for each key of the
// ConfigMaps that a set selects. It never talks to Grafana: members are reconciled like any other dashboard.
package set

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/tuning"
)

// Reconciler creates, updates and deletes members. The package members decides which.
type Reconciler struct {
	Cluster *kube.Cluster
	Sources *kube.Sources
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
	plan      members.Plan
	// failedWrites has the writes of the plan that the API server refused.
	failedWrites []api.MemberFailure
}

// Reconcile compares all members with the set's ConfigMaps, unless the changes since the last comparison can't affect the result.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := &api.GrafanaDashboardSet{}
	if err := r.Cluster.Cache.Get(ctx, request.NamespacedName, set); err != nil || !r.Cluster.InShard(ctx, set) {
		r.states.Delete(request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	st := r.stateOf(request.NamespacedName)
	if r.stillUpToDate(ctx, set, st) {
		return ctrl.Result{}, nil
	}
	st.upToDateVersion = ""
	result, err := r.reconcileMembers(ctx, set, st)
	if err != nil {
		return r.Cluster.HandleError(ctx, set, err, func(ready kube.Condition) error { return r.updateReady(ctx, request.NamespacedName, ready) })
	}
	return result, nil
}

func (r *Reconciler) reconcileMembers(ctx context.Context, set *api.GrafanaDashboardSet, st *state) (ctrl.Result, error) {
	existing, err := r.listMembers(ctx, set, string(set.UID))
	if err != nil {
		return ctrl.Result{}, err
	}
	st.membersWhileBusy.Store(int64(len(existing)))
	if kube.Terminating(set) {
		return ctrl.Result{}, r.reconcileDelete(ctx, set, existing)
	}
	if err := r.patchFinalizer(ctx, set, controllerutil.AddFinalizer); err != nil {
		return ctrl.Result{}, err
	}

	// A suspended set has no families, so its plan only copies the set's settings to the members.
	var result outcome
	if !set.Spec.Suspend {
		result.families, result.expandErr = r.expand(ctx, set, existing, st)
	}
	plan := members.Decide(set, result.families, existing, time.Now(), r.Options.SuccessorWait)
	log.FromContext(ctx).V(1).Info("Compared all members", "members", len(existing), "create", len(plan.Create), "update", len(plan.Update), "delete", len(plan.Delete))
	result.plan, result.failedWrites = plan, r.applyPlan(ctx, set, plan)

	if err := r.updateStatus(ctx, set, computeStatus(set, result)); err != nil {
		return ctrl.Result{}, err
	}
	syncing, err := r.forwardSyncNow(ctx, set, result)
	if err != nil {
		return ctrl.Result{}, err
	}

	next := plan.Next
	if len(result.failedWrites) > 0 || result.anyFamily(func(f members.Family) bool { return fault.Unexpected(f.Err) }) {
		next.NoLaterThan(time.Now().Add(requeue.MaxRetry))
	}
	if next.At.IsZero() && result.expandErr == nil && !syncing && len(plan.Create)+len(plan.Update)+plan.Undeclared == 0 {
		st.markUpToDate(set, existing)
		if set.Status.Ready == set.Status.Members {
			st.membersWhileBusy.Store(0)
		}
	}
	return ctrl.Result{RequeueAfter: next.After()}, nil
}

func (o outcome) anyFamily(matches func(members.Family) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.families)), matches)
}

// reconcileDelete deletes the members before it removes the finalizer, so that deleting a set waits until Grafana is cleaned up.
func (r *Reconciler) reconcileDelete(ctx context.Context, set *api.GrafanaDashboardSet, existing []*api.GrafanaDashboard) error {
	if controllerutil.ContainsFinalizer(set, metav1.FinalizerOrphanDependents) {
		return nil // the garbage collector is still removing the members' owner references
	}
	// An uninstall leaves the members, and so their dashboards, for the reinstalled set to adopt.
	if uninstalling, err := r.Cluster.Uninstalling(ctx, kube.SetKind); err != nil {
		return err
	} else if uninstalling || len(existing) == 0 {
		return r.patchFinalizer(ctx, set, controllerutil.RemoveFinalizer)
	}
	plan := members.Decide(set, nil, existing, time.Now(), r.Options.SuccessorWait)
	plan.Delete = slices.DeleteFunc(existing, func(member *api.GrafanaDashboard) bool { return kube.Terminating(member) })
	if failures := r.applyPlan(ctx, set, plan); len(failures) > 0 {
		return fault.New(failures[0].Reason, "removing member %s: %s", failures[0].Name, failures[0].Message)
	}
	return nil
}

func (r *Reconciler) patchFinalizer(ctx context.Context, set *api.GrafanaDashboardSet, change func(client.Object, string) bool) error {
	before := set.DeepCopy()
	if !change(set, api.Finalizer) {
		return nil
	}
	return r.Cluster.Client.Patch(ctx, set, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

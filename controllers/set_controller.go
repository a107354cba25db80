package controllers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
)

// setReconciler keeps a GrafanaDashboard for each key that a set selects. It
// never talks to Grafana: the members go through the shared loop like any dashboard.
type setReconciler struct {
	*operator
	doorbell
	// memories maps each set's name to its *setMemory.
	memories sync.Map
	// vanished has the uids of the sets that were deleted in spite of our finalizer.
	vanished sync.Map
}

func (r *setReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	set := &api.GrafanaDashboardSet{}
	if err := r.cache.Get(ctx, request.NamespacedName, set); err != nil || !r.inShard(ctx, set) {
		r.memories.Delete(request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	m := r.memoryOf(request.NamespacedName)
	if r.stillAtRest(ctx, set, m) {
		return ctrl.Result{}, nil
	}
	m.restingAt = ""
	result, err := r.run(ctx, set, m)
	if err != nil {
		return r.afterFailedPass(ctx, set, err, func(v verdict) error { return r.reportFailure(ctx, request.NamespacedName, v) })
	}
	return result, nil
}

func (r *setReconciler) run(ctx context.Context, set *api.GrafanaDashboardSet, m *setMemory) (ctrl.Result, error) {
	existing, err := r.membersOf(ctx, set, string(set.UID))
	if err != nil {
		return ctrl.Result{}, err
	}
	m.size.Store(int64(len(existing)))
	if terminating(set) {
		return ctrl.Result{}, r.finalize(ctx, set, existing)
	}
	if err := r.changeFinalizers(ctx, set, controllerutil.AddFinalizer); err != nil {
		return ctrl.Result{}, err
	}

	// With no families, a plan only passes the set's settings on.
	var families map[types.NamespacedName]members.Family
	var surveyErr error
	if !set.Spec.Suspend {
		families, surveyErr = r.survey(ctx, set, existing, m)
	}
	plan := members.Decide(set, families, existing, time.Now(), r.SuccessorWait)
	log.FromContext(ctx).V(1).Info("Compared all members", "members", len(existing), "create", len(plan.Create), "update", len(plan.Update), "delete", len(plan.Delete))
	failures := r.carryOut(ctx, set, plan)
	outcome := tally{plan, families, failures, surveyErr}
	if err := r.report(ctx, set, outcome); err != nil {
		return ctrl.Result{}, err
	}
	syncing, err := r.passOnSyncNow(ctx, set, outcome)
	if err != nil {
		return ctrl.Result{}, err
	}

	var result ctrl.Result
	if !plan.Next.IsZero() {
		result.RequeueAfter = max(time.Until(plan.Next), time.Millisecond)
	}
	if len(failures) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(families)), func(f members.Family) bool {
		return fault.Unexpected(f.Err)
	}) {
		result.RequeueAfter = min(cmp.Or(result.RequeueAfter, maxRetry), maxRetry)
	}
	if result.IsZero() && surveyErr == nil && !syncing && len(plan.Create)+len(plan.Update)+plan.Undeclared == 0 {
		m.rest(set, existing)
	}
	return result, nil
}

// membersOf returns the members under a key of byOwner, oldest first. They share memory with the cache and must not be changed.
func (r *setReconciler) membersOf(ctx context.Context, set *api.GrafanaDashboardSet, key string) ([]*api.GrafanaDashboard, error) {
	var list api.GrafanaDashboardList
	err := r.cache.List(ctx, &list, client.InNamespace(set.Namespace), client.MatchingFields{byOwner: key}, client.UnsafeDisableDeepCopy)
	existing := make([]*api.GrafanaDashboard, len(list.Items))
	for i := range list.Items {
		existing[i] = &list.Items[i]
	}
	slices.SortFunc(existing, func(a, b *api.GrafanaDashboard) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return existing, err
}

// carryOut returns the writes that the API server refused. One of them holds back no other.
func (r *setReconciler) carryOut(ctx context.Context, set *api.GrafanaDashboardSet, plan members.Plan) (failures []api.MemberFailure) {
	var mu sync.Mutex
	each := func(all []*api.GrafanaDashboard, write func(*api.GrafanaDashboard) error) {
		var group errgroup.Group
		group.SetLimit(r.Workers)
		for _, member := range all {
			group.Go(func() error {
				// A conflict means that the cache is behind, and its catching up wakes the set.
				if err := write(member); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
					mu.Lock()
					defer mu.Unlock()
					failures = append(failures, api.MemberFailure{Name: member.Name, Reason: fault.Reason(err), Message: fault.Stable(err).Error()})
				}
				return nil
			})
		}
		_ = group.Wait() // failures has them
	}

	each(plan.Create, func(member *api.GrafanaDashboard) error { return r.create(ctx, member) })
	each(plan.Update, func(member *api.GrafanaDashboard) error { return r.writer.Update(ctx, member) })
	// A member goes only once it has the set's latest deletionPolicy.
	updating := sets.New[types.UID]()
	for _, member := range plan.Update {
		updating.Insert(member.UID)
	}
	each(slices.DeleteFunc(slices.Clone(plan.Delete), func(member *api.GrafanaDashboard) bool { return updating.Has(member.UID) }), func(member *api.GrafanaDashboard) error {
		err := r.writer.Delete(ctx, member.DeepCopy(), client.Preconditions{UID: &member.UID})
		if id := members.IDOf(member); err == nil && !terminating(set) {
			r.event(set, corev1.EventTypeNormal, api.ReasonMemberRemoved, fmt.Sprintf("removed %s: ConfigMap %s no longer declares %s", member.Name, id.Family, id.Key))
		}
		return err
	})
	return failures
}

// create also takes back a member that was edited, or lost its owner to a restore or to --cascade=orphan.
func (r *setReconciler) create(ctx context.Context, member *api.GrafanaDashboard) error {
	var found api.GrafanaDashboard
	if r.cache.Get(ctx, client.ObjectKeyFromObject(member), &found) != nil {
		return client.IgnoreAlreadyExists(r.writer.Create(ctx, member))
	}
	owner := metav1.GetControllerOfNoCopy(&found)
	switch {
	case terminating(&found), owner != nil && owner.UID == member.OwnerReferences[0].UID && members.IDOf(&found) == members.IDOf(member):
		return nil
	case found.Labels[api.SetLabel] != member.Labels[api.SetLabel], owner != nil && owner.Name != member.OwnerReferences[0].Name:
		return fault.New(api.ReasonNotOwned, "a GrafanaDashboard of this name exists and is not the set's; rename or delete it")
	}
	found.OwnerReferences, found.Spec = member.OwnerReferences, member.Spec
	return r.writer.Update(ctx, &found)
}

// finalize deletes the members itself, so that deleting the set waits for Grafana to be cleaned.
func (r *setReconciler) finalize(ctx context.Context, set *api.GrafanaDashboardSet, existing []*api.GrafanaDashboard) error {
	if controllerutil.ContainsFinalizer(set, metav1.FinalizerOrphanDependents) {
		return nil // the garbage collector is setting them free
	}
	// An uninstall leaves the members to a reinstalled set, and their dashboards with them.
	if uninstalled, err := r.uninstalling(ctx, setKind); err != nil {
		return err
	} else if uninstalled || len(existing) == 0 {
		return r.changeFinalizers(ctx, set, controllerutil.RemoveFinalizer)
	}
	plan := members.Decide(set, nil, existing, time.Now(), r.SuccessorWait)
	plan.Delete = slices.DeleteFunc(existing, func(member *api.GrafanaDashboard) bool { return terminating(member) })
	if failures := r.carryOut(ctx, set, plan); len(failures) > 0 {
		return fault.New(failures[0].Reason, "removing member %s: %s", failures[0].Name, failures[0].Message)
	}
	return nil
}

func (r *setReconciler) changeFinalizers(ctx context.Context, set *api.GrafanaDashboardSet, change func(client.Object, string) bool) error {
	before := set.DeepCopy()
	if !change(set, api.Finalizer) {
		return nil
	}
	return r.writer.Patch(ctx, set, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

package set

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
)

// listMembers returns the members under a key of the index byOwner, oldest first. They share memory with the cache and must not be changed.
func (r *Reconciler) listMembers(ctx context.Context, set *api.GrafanaDashboardSet, key string) ([]*api.GrafanaDashboard, error) {
	var list api.GrafanaDashboardList
	err := r.Cluster.Cache.List(ctx, &list, client.InNamespace(set.Namespace), client.MatchingFields{byOwner: key}, client.UnsafeDisableDeepCopy)
	existing := make([]*api.GrafanaDashboard, len(list.Items))
	for i := range list.Items {
		existing[i] = &list.Items[i]
	}
	members.SortOldestFirst(existing)
	return existing, err
}

// applyPlan returns the writes that the API server refused. A refused write does not hold back the others.
func (r *Reconciler) applyPlan(ctx context.Context, set *api.GrafanaDashboardSet, plan members.Plan) []api.MemberFailure {
	// A member is deleted only once it has the set's latest deletionPolicy.
	updating := uidsOf(plan.Update)
	deletable := slices.DeleteFunc(slices.Clone(plan.Delete), func(member *api.GrafanaDashboard) bool { return updating.Has(member.UID) })
	return slices.Concat(
		r.writeEach(plan.Create, func(member *api.GrafanaDashboard) error { return r.createOrAdopt(ctx, member) }),
		r.writeEach(plan.Update, func(member *api.GrafanaDashboard) error { return r.Cluster.Client.Update(ctx, member) }),
		r.writeEach(deletable, func(member *api.GrafanaDashboard) error { return r.deleteMember(ctx, set, member) }),
	)
}

func (r *Reconciler) writeEach(all []*api.GrafanaDashboard, write func(*api.GrafanaDashboard) error) (failures []api.MemberFailure) {
	for i, err := range inParallel(r.Options.Workers, all, write) {
		// A conflict means that the cache is behind. The set is enqueued when the cache catches up.
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			failures = append(failures, api.MemberFailure{Name: all[i].Name, Reason: fault.Reason(err), Message: fault.Stable(err).Error()})
		}
	}
	return failures
}

// createOrAdopt also takes back a member whose selector was edited, or that lost its owner to a restore or to --cascade=orphan.
func (r *Reconciler) createOrAdopt(ctx context.Context, member *api.GrafanaDashboard) error {
	live := &api.GrafanaDashboard{}
	if r.Cluster.Cache.Get(ctx, client.ObjectKeyFromObject(member), live) != nil {
		return client.IgnoreAlreadyExists(r.Cluster.Client.Create(ctx, member))
	}
	owner := metav1.GetControllerOfNoCopy(live)
	switch {
	case kube.Terminating(live), owner != nil && owner.UID == member.OwnerReferences[0].UID && members.IDOf(live) == members.IDOf(member):
		return nil
	case live.Labels[api.SetLabel] != member.Labels[api.SetLabel], owner != nil && owner.Name != member.OwnerReferences[0].Name:
		return fault.New(api.ReasonNotOwned, "a GrafanaDashboard of this name exists and is not the set's; rename or delete it")
	}
	live.OwnerReferences, live.Spec = member.OwnerReferences, member.Spec
	return r.Cluster.Client.Update(ctx, live)
}

func (r *Reconciler) deleteMember(ctx context.Context, set *api.GrafanaDashboardSet, member *api.GrafanaDashboard) error {
	err := r.Cluster.Client.Delete(ctx, member.DeepCopy(), client.Preconditions{UID: &member.UID})
	if id := members.IDOf(member); err == nil && !kube.Terminating(set) {
		r.Cluster.Event(set, corev1.EventTypeNormal, api.ReasonMemberRemoved, fmt.Sprintf("removed %s: ConfigMap %s no longer declares %s", member.Name, id.Family, id.Key))
	}
	return err
}

func uidsOf(all []*api.GrafanaDashboard) sets.Set[types.UID] {
	uids := sets.New[types.UID]()
	for _, member := range all {
		uids.Insert(member.UID)
	}
	return uids
}

// inParallel returns the result of do for each item, in the items' order.
func inParallel[T, R any](workers int, items []T, do func(T) R) []R {
	results := make([]R, len(items))
	// The pieces are not cancelled from outside, so every item gets a result.
	workqueue.ParallelizeUntil(context.Background(), workers, len(items), func(i int) { results[i] = do(items[i]) })
	return results
}

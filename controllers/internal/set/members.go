package set

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
)

// listMembers returns a set's members, oldest first. They share memory with the cache and must not be changed.
func (r *Reconciler) listMembers(ctx context.Context, set api.Set) []api.Resource {
	return r.findMembers(func(kind index.Kind) []api.Resource { return kind.MembersOf(ctx, set) })
}

// listFamily is listMembers for one undivided family.
func (r *Reconciler) listFamily(ctx context.Context, set api.Set, family members.FamilyName) []api.Resource {
	return r.findMembers(func(kind index.Kind) []api.Resource { return kind.MembersFrom(ctx, set, family) })
}

// listLabelled is listMembers for the resources that have the set's label, whoever owns them.
func (r *Reconciler) listLabelled(ctx context.Context, set api.Set) []api.Resource {
	selector := labels.SelectorFromValidatedSet(members.SecretOf(set).Labels)
	return r.findMembers(func(kind index.Kind) []api.Resource {
		return slices.DeleteFunc(kind.InNamespace(ctx, set.GetNamespace()), func(resource api.Resource) bool { return !selector.Matches(labels.Set(resource.GetLabels())) })
	})
}

func (r *Reconciler) findMembers(find func(index.Kind) []api.Resource) (existing []api.Resource) {
	for _, kind := range r.memberKinds() {
		existing = append(existing, find(kind)...)
	}
	members.SortOldestFirst(existing)
	return existing
}

func (r *Reconciler) memberKinds() index.Kinds {
	return slices.DeleteFunc(slices.Clone(r.Kinds), func(kind index.Kind) bool { return !slices.Contains(r.Kind.MemberKinds, kind.Name) })
}

// applyPlan returns the writes that the API server refused. A refused write does not hold back the others.
func (r *Reconciler) applyPlan(ctx context.Context, set api.Set, plan members.Plan) []members.Problem {
	// A member is deleted only once it has the set's latest deletionPolicy.
	updating := uidsOf(plan.Update)
	deletable := slices.DeleteFunc(slices.Clone(plan.Delete), func(member api.Resource) bool { return updating.Has(member.GetUID()) })
	return slices.Concat(
		r.writeEach(plan.Create, func(member api.Resource) error { return r.createOrAdopt(ctx, member) }),
		r.writeEach(plan.Update, func(member api.Resource) error { return r.Cluster.Client.Update(ctx, member) }),
		r.writeEach(deletable, func(member api.Resource) error { return r.deleteMember(ctx, set, member) }),
	)
}

func (r *Reconciler) writeEach(all []api.Resource, write func(api.Resource) error) (failures []members.Problem) {
	for i, err := range inParallel(r.Options.Workers, all, write) {
		// A conflict means that the cache is behind. The set is enqueued when the cache catches up.
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			failures = append(failures, members.Problem{Name: all[i].GetName(), Source: members.SourceOf(all[i]), Err: fault.Stable(err)})
		}
	}
	return failures
}

// createOrAdopt also takes back a member that lost its owner to a restore or to --cascade=orphan.
func (r *Reconciler) createOrAdopt(ctx context.Context, member api.Resource) error {
	live := copyOf(member)
	if r.Cluster.Cache.Get(ctx, client.ObjectKeyFromObject(member), live) != nil {
		return client.IgnoreAlreadyExists(r.Cluster.Client.Create(ctx, member))
	}
	owner := metav1.GetControllerOfNoCopy(live)
	switch {
	case kube.Terminating(live), owner != nil && owner.UID == member.GetOwnerReferences()[0].UID:
		return nil
	case !mayAdopt(live, member):
		return fault.New(api.ReasonNotOwned, "a %s of this name exists and is not the set's; rename or delete it", members.KindName(member))
	}
	live = cmp.Or(members.Updated(live, member), live)
	live.SetOwnerReferences(member.GetOwnerReferences())
	return r.Cluster.Client.Update(ctx, live)
}

// mayAdopt reports whether an existing object was made by a set of the same name as the one that wants it.
func mayAdopt(live, want metav1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(live)
	return live.GetLabels()[api.SetLabel] == want.GetLabels()[api.SetLabel] && (owner == nil || owner.Name == want.GetOwnerReferences()[0].Name)
}

func (r *Reconciler) deleteMember(ctx context.Context, set api.Set, member api.Resource) error {
	err := r.Cluster.Client.Delete(ctx, copyOf(member), client.Preconditions{UID: new(member.GetUID())})
	if id := members.IDOf(member); err == nil && !kube.Terminating(set) {
		r.Cluster.Event(set, corev1.EventTypeNormal, api.ReasonMemberRemoved,
			fmt.Sprintf("removed %s, which key %s of %s %s/%s no longer declares", member.GetName(), id.Key, id.Family.Kind, id.Family.Namespace, id.Family.Name))
	}
	return err
}

func uidsOf(all []api.Resource) sets.Set[types.UID] {
	uids := sets.New[types.UID]()
	for _, member := range all {
		uids.Insert(member.GetUID())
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

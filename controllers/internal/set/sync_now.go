package set

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/members"
)

// forwardSyncNow copies the set's sync-now annotation to its members, and to status.lastHandledSyncNow once all have
// handled it. It runs after the status is written, so that whoever waits for that field finds the outcome in Ready.
func (r *Reconciler) forwardSyncNow(ctx context.Context, set api.Set, result outcome) (waiting bool, err error) {
	value := set.GetAnnotations()[api.SyncNowAnnotation]
	if value == "" || value == set.GetSetStatus().LastHandledSyncNow || set.GetSyncSpec().Suspend {
		return false, nil
	}
	pending := slices.DeleteFunc(slices.Clone(result.plan.Declared), func(member api.Resource) bool { return member.GetSyncStatus().LastHandledSyncNow == value })
	errs := inParallel(r.Options.Workers, pending, func(member api.Resource) error {
		if member.GetAnnotations()[api.SyncNowAnnotation] == value {
			return nil
		}
		annotated := copyOf(member)
		annotated.SetAnnotations(labels.Merge(member.GetAnnotations(), labels.Set{api.SyncNowAnnotation: value}))
		return client.IgnoreNotFound(r.Cluster.Client.Patch(ctx, annotated, client.MergeFrom(member)))
	})
	if err := cmp.Or(errs...); err != nil {
		return true, fmt.Errorf("passing %s on to a member: %w", api.SyncNowAnnotation, err)
	}
	if len(pending) > 0 || result.expectsMoreMembers() {
		return true, nil
	}
	set.GetSetStatus().LastHandledSyncNow = value
	return false, r.Cluster.Client.Status().Update(ctx, set)
}

// expectsMoreMembers reports whether a later reconcile may find members that this one did not. A member that the API server refused is not waited for.
func (o outcome) expectsMoreMembers() bool {
	return o.unsettled() || slices.ContainsFunc(o.plan.Create, func(member api.Resource) bool {
		return !slices.ContainsFunc(o.failedWrites, func(failure members.Problem) bool { return failure.Name == member.GetName() })
	})
}

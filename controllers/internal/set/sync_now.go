package set

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// forwardSyncNow copies the set's sync-now annotation to its members, and to status.lastHandledSyncNow once all have
// handled it. It runs after the status is written, so that whoever waits for that field finds the outcome in Ready.
func (r *Reconciler) forwardSyncNow(ctx context.Context, set *api.GrafanaDashboardSet, result outcome) (waiting bool, err error) {
	value := set.Annotations[api.SyncNowAnnotation]
	if value == "" || value == set.Status.LastHandledSyncNow || set.Spec.Suspend {
		return false, nil
	}
	pending := slices.DeleteFunc(slices.Clone(result.plan.Declared), func(member *api.GrafanaDashboard) bool { return member.Status.LastHandledSyncNow == value })
	errs := inParallel(r.Options.Workers, pending, func(member *api.GrafanaDashboard) error {
		if member.Annotations[api.SyncNowAnnotation] == value {
			return nil
		}
		annotated := member.DeepCopy()
		metav1.SetMetaDataAnnotation(&annotated.ObjectMeta, api.SyncNowAnnotation, value)
		return client.IgnoreNotFound(r.Cluster.Client.Patch(ctx, annotated, client.MergeFrom(member)))
	})
	if err := cmp.Or(errs...); err != nil {
		return true, fmt.Errorf("passing %s on to a member: %w", api.SyncNowAnnotation, err)
	}
	if len(pending) > 0 || result.expectsMoreMembers() {
		return true, nil
	}
	set.Status.LastHandledSyncNow = value
	return false, r.Cluster.Client.Status().Update(ctx, set)
}

// expectsMoreMembers reports whether a later reconcile may find members that this one did not. A member that the API server refused is not waited for.
func (o outcome) expectsMoreMembers() bool {
	return o.unsettled() || slices.ContainsFunc(o.plan.Create, func(member *api.GrafanaDashboard) bool {
		return !slices.ContainsFunc(o.failedWrites, func(failure api.MemberFailure) bool { return failure.Name == member.Name })
	})
}

package controllers

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// passOnSyncNow gives the set's sync-now request to its members, and echoes it once all of them have.
// It runs after the report, so that whoever waits for the echo finds the outcome in Ready.
func (r *setReconciler) passOnSyncNow(ctx context.Context, set *api.GrafanaDashboardSet, t tally) (waiting bool, err error) {
	value := unhandledSyncNow(set, &set.Status.Status)
	if value == "" || set.Spec.Suspend {
		return false, nil
	}
	waiting = t.expectsMembers()
	var group errgroup.Group
	group.SetLimit(r.Workers)
	for _, member := range t.plan.Declared {
		if member.Status.LastHandledSyncNow == value {
			continue
		}
		if waiting = true; member.Annotations[api.SyncNowAnnotation] == value {
			continue
		}
		group.Go(func() error {
			annotated := member.DeepCopy()
			metav1.SetMetaDataAnnotation(&annotated.ObjectMeta, api.SyncNowAnnotation, value)
			if err := r.writer.Patch(ctx, annotated, client.MergeFrom(member)); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("passing %s on to a member: %w", api.SyncNowAnnotation, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil || waiting {
		return waiting, err
	}
	set.Status.LastHandledSyncNow = value
	return false, r.writer.Status().Update(ctx, set)
}

// expectsMembers reports whether a later pass may find members that this one did not. One that was refused is an outcome.
func (t tally) expectsMembers() bool {
	for _, family := range t.families {
		if family.Unsettled {
			return true
		}
	}
	return slices.ContainsFunc(t.plan.Create, func(member *api.GrafanaDashboard) bool {
		return !slices.ContainsFunc(t.failures, func(failure api.MemberFailure) bool { return failure.Name == member.Name })
	})
}

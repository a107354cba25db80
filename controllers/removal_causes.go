package controllers

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// causeOf says why a resource is leaving one of its claims, supposing that Hashboard is not being uninstalled.
func (o *operator) causeOf(ctx context.Context, resource api.Resource, claims []ownership.Claim, leaving ownership.Claim) (removal.Cause, error) {
	_, isMember := setOf(resource)
	member, isDashboard := resource.(*api.GrafanaDashboard)
	switch {
	case terminating(resource) && isMember && isDashboard:
		return o.causeOfMemberDeletion(ctx, member)
	case terminating(resource):
		return removal.ResourceDeleted, nil
	case leaving.Reverted:
		return removal.UIDChangedBack, nil
	case slices.ContainsFunc(claims, func(c ownership.Claim) bool { return c.Grafana == leaving.Grafana && c.Leaving == nil }):
		return removal.UIDChanged, nil
	}
	return removal.InstanceUnmatched, nil
}

// causeOfMemberDeletion goes by the set, because that is what declares a member's dashboard. A member
// may also be deleted by a person, or by the garbage collector after a restore has changed the set's uid.
func (o *operator) causeOfMemberDeletion(ctx context.Context, member *api.GrafanaDashboard) (removal.Cause, error) {
	var set api.GrafanaDashboardSet
	name, _ := setOf(member)
	if _, vanished := o.sets.vanished.Load(metav1.GetControllerOfNoCopy(member).UID); vanished {
		return removal.ResourceDeleted, nil
	}
	if err := o.cache.Get(ctx, name, &set, client.UnsafeDisableDeepCopy); err != nil || !metav1.IsControlledBy(member, &set) {
		return removal.SetMissing, client.IgnoreNotFound(err)
	}
	if terminating(&set) || o.isTerminating(ctx, set.Namespace) {
		return removal.ResourceDeleted, nil
	}
	if declared, err := o.sets.declares(ctx, &set, member); declared || err != nil {
		return removal.StillDeclared, err
	}
	if members.IsHeld(&set, member) {
		return removal.KeyRemovalAsked, nil
	}
	return removal.KeyLeftSet, nil
}

// declares reports whether a set's ConfigMaps have a member's key. Where that can't be told, they have.
func (r *setReconciler) declares(ctx context.Context, set *api.GrafanaDashboardSet, member *api.GrafanaDashboard) (bool, error) {
	id := members.IDOf(member)
	namespaces, err := r.namespacesOf(ctx, set)
	absent := !slices.Contains(namespaces, id.Family.Namespace)
	if err == nil && !absent {
		absent, err = r.lacksKey(ctx, set, member)
	}
	if err == nil || fault.Unexpected(err) {
		return !absent, err
	}
	return true, nil
}

// isTerminating is false where namespaces aren't watched.
func (o *operator) isTerminating(ctx context.Context, name string) bool {
	namespace := o.namespace(ctx, name)
	return namespace != nil && terminating(namespace)
}

package set

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/removal"
)

// CauseOfDeletion says why a set's member is terminating. The answer depends on the set, which is what declares the
// dashboard: a member may also be deleted by a person, or by the garbage collector after a restore has changed the set's uid.
func (r *Reconciler) CauseOfDeletion(ctx context.Context, member api.Resource) (removal.Cause, error) {
	dashboard, isDashboard := member.(*api.GrafanaDashboard)
	if _, setWasDeleted := r.deletedDespiteFinalizer.Load(metav1.GetControllerOfNoCopy(member).UID); setWasDeleted || !isDashboard {
		return removal.ResourceDeleted, nil
	}
	set := &api.GrafanaDashboardSet{}
	name, _ := kube.SetOf(member)
	if err := r.Cluster.Cache.Get(ctx, name, set, client.UnsafeDisableDeepCopy); err != nil || !metav1.IsControlledBy(member, set) {
		return removal.SetMissing, client.IgnoreNotFound(err)
	}
	if kube.Terminating(set) || r.Cluster.NamespaceIsTerminating(ctx, set.Namespace) {
		return removal.ResourceDeleted, nil
	}
	switch undeclared, err := r.isUndeclared(ctx, set, dashboard); {
	case fault.Unexpected(err):
		return removal.StillDeclared, err
	case !undeclared:
		return removal.StillDeclared, nil
	case members.IsHeld(set, dashboard):
		return removal.KeyRemovalConfirmed, nil
	}
	return removal.KeyLeftSet, nil
}

// isUndeclared reports whether a set's ConfigMaps no longer have a member's key.
// It returns false beside any error, so a dashboard counts as declared while that can't be told.
func (r *Reconciler) isUndeclared(ctx context.Context, set *api.GrafanaDashboardSet, member *api.GrafanaDashboard) (bool, error) {
	undivided := members.UndividedFamilyOf(member)
	namespaces, err := r.selectedNamespaces(ctx, set)
	if err != nil || !slices.Contains(namespaces, undivided.Namespace) {
		return err == nil, err
	}
	existing, err := r.listMembers(ctx, set, familyKey(set.UID, undivided))
	if err != nil {
		return false, err
	}
	lacksKey, err := members.Expander{Set: set, Resolver: r.Sources.Resolver}.LacksKey(ctx, member, existing)
	return lacksKey && err == nil, err
}

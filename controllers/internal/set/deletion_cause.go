package set

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/source"
)

// Reconcilers has the reconciler of each kind of set, by the kind's name.
type Reconcilers map[string]*Reconciler

// CauseOfDeletion says why a set's member is terminating. The answer depends on the set, which is what declares the
// member: it may also be deleted by a person, or by the garbage collector after a restore has changed the set's uid.
func (all Reconcilers) CauseOfDeletion(ctx context.Context, member api.Resource) (removal.Cause, error) {
	owner := metav1.GetControllerOfNoCopy(member)
	r := all[owner.Kind]
	if _, setWasDeleted := r.deletedDespiteFinalizer.Load(owner.UID); setWasDeleted || !slices.Contains(r.Kind.MemberKinds, members.KindName(member)) {
		return removal.ResourceDeleted, nil
	}
	set, _ := r.Cluster.SetOf(ctx, member)
	if set == nil || !metav1.IsControlledBy(member, set) {
		return removal.SetMissing, nil
	}
	if kube.Terminating(set) || r.Cluster.NamespaceIsTerminating(ctx, set.GetNamespace()) {
		return removal.ResourceDeleted, nil
	}
	switch undeclared, err := r.isUndeclared(ctx, set, member); {
	case fault.Unexpected(err):
		return removal.StillDeclared, err
	case !undeclared:
		return removal.StillDeclared, nil
	case members.IsHeld(set, member):
		return removal.KeyRemovalConfirmed, nil
	}
	return removal.KeyLeftSet, nil
}

// isUndeclared reports whether the objects that a set selects no longer declare a member.
// It returns false beside any error, so a member counts as declared while that can't be told.
func (r *Reconciler) isUndeclared(ctx context.Context, set api.Set, member api.Resource) (bool, error) {
	undivided := members.UndividedFamilyOf(member)
	namespaces, err := r.selectedNamespaces(ctx, set)
	if err != nil || undivided.Kind != source.Secret && !slices.Contains(namespaces, undivided.Namespace) {
		return err == nil, err
	}
	var env members.Env
	_, envErr := r.loadEnv(ctx, set, &env)
	if err := cmp.Or(envErr, r.listRules(ctx, set)); err != nil {
		return false, err
	}
	expander := r.expander(set, func(object source.Object) members.Family { return r.read(ctx, set, env, object) })
	undeclared, err := expander.IsUndeclared(ctx, member, r.listFamily(ctx, set, undivided))
	return undeclared && err == nil, err
}

package controllers

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// byOwner files a member under its set's uid, and under the familyKey of its base.
const byOwner = "owner"

func (r *setReconciler) register(ctx context.Context, manager ctrl.Manager) error {
	if _, err := r.cache.GetInformer(ctx, &api.GrafanaDashboardSet{}); err != nil {
		return err
	}
	err := r.cache.IndexField(ctx, &api.GrafanaDashboard{}, byOwner, func(member client.Object) []string {
		if owner := metav1.GetControllerOfNoCopy(member); owner != nil {
			return []string{string(owner.UID), familyKey(owner.UID, members.UndividedFamilyOf(member.(*api.GrafanaDashboard)))}
		}
		return nil
	})
	if err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(manager).
		For(&api.GrafanaDashboardSet{}).
		WatchesRawSource(r.source(r.sourcesReady)).
		Watches(&api.GrafanaDashboardSet{}, changeHandler(r.noteVanished)).
		Watches(&api.GrafanaDashboard{}, changeHandler(r.wakeOwner)).
		WithOptions(r.controllerOptions(maxPoll))
	if len(r.Namespaces) == 0 && len(r.CrossNamespaceReaders) > 0 {
		b = b.Watches(metadataOf("Namespace"), changeHandler(func(ctx context.Context, c change, _ requestQueue) {
			if !c.initial && c.differs(labelsOf) {
				r.wakeIf(ctx, types.NamespacedName{}, func(set *api.GrafanaDashboardSet) bool { return set.Spec.NamespaceSelector != nil })
			}
		}))
	}
	return b.Complete(r)
}

func familyKey(set types.UID, family types.NamespacedName) string {
	return string(set) + "/" + family.String()
}

func (r *setReconciler) wakeOwner(_ context.Context, c change, queue requestQueue) {
	r.connect(queue)
	for _, member := range c.states() {
		if set, isMember := setOf(member); isMember {
			r.stir(set, members.UndividedFamilyOf(member.(*api.GrafanaDashboard)))
		}
	}
}

func (r *setReconciler) wakeReaders(ctx context.Context, object source.Object) {
	r.wakeIf(ctx, types.NamespacedName{Namespace: object.Namespace, Name: object.Family}, func(set *api.GrafanaDashboardSet) bool {
		return (set.Namespace == object.Namespace || set.Spec.NamespaceSelector != nil) && setRef(set, object.Namespace).Matches(object)
	})
}

func (r *setReconciler) wakeIf(ctx context.Context, family types.NamespacedName, concerned func(*api.GrafanaDashboardSet) bool) {
	var list api.GrafanaDashboardSetList
	if !r.connected() || r.cache.List(ctx, &list, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	for i := range list.Items {
		if concerned(&list.Items[i]) {
			r.stir(client.ObjectKeyFromObject(&list.Items[i]), family)
		}
	}
}

package set

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/source"
)

// byOwner indexes a member under its set's uid, and under the familyKey of its undivided family.
const byOwner = "owner"

func familyKey(set types.UID, family types.NamespacedName) string {
	return string(set) + "/" + family.String()
}

// SetupWithManager adds the controller, its watches and its index.
func (r *Reconciler) SetupWithManager(ctx context.Context, manager ctrl.Manager) error {
	err := r.Cluster.Cache.IndexField(ctx, &api.GrafanaDashboard{}, byOwner, func(member client.Object) []string {
		if owner := metav1.GetControllerOfNoCopy(member); owner != nil {
			return []string{string(owner.UID), familyKey(owner.UID, members.UndividedFamilyOf(member.(*api.GrafanaDashboard)))}
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.Sources.Subscribe(r.sourceChanged)
	b := ctrl.NewControllerManagedBy(manager).
		For(&api.GrafanaDashboardSet{}).
		WatchesRawSource(r.enqueuer.Source(r.Sources)).
		Watches(&api.GrafanaDashboardSet{}, r.enqueuer.Handler(r.setChanged)).
		Watches(&api.GrafanaDashboard{}, r.enqueuer.Handler(r.dashboardChanged)).
		WithOptions(kube.ControllerOptions(r.Options.Workers, requeue.MaxPoll))
	if r.Cluster.WatchesNamespaces() && len(r.Sources.Readers) > 0 {
		b = b.Watches(kube.Metadata("Namespace"), r.enqueuer.Handler(r.namespaceChanged))
	}
	return b.Complete(r)
}

// setChanged lets CauseOfDeletion tell a deleted set from a missing one when the garbage collector deletes the members.
func (r *Reconciler) setChanged(_ context.Context, change kube.Change) {
	if change.DeletedDespiteFinalizer() {
		r.deletedDespiteFinalizer.Store(change.Before.GetUID(), true)
	}
}

func (r *Reconciler) dashboardChanged(_ context.Context, change kube.Change) {
	for _, dashboard := range change.Objects() {
		if set, isMember := kube.SetOf(dashboard); isMember {
			r.enqueue(set, members.UndividedFamilyOf(dashboard.(*api.GrafanaDashboard)))
		}
	}
}

func (r *Reconciler) sourceChanged(ctx context.Context, object source.Object, _ int) {
	r.enqueueMatching(ctx, types.NamespacedName{Namespace: object.Namespace, Name: object.Family}, func(set *api.GrafanaDashboardSet) bool {
		return (set.Namespace == object.Namespace || set.Spec.NamespaceSelector != nil) &&
			members.SourceRef(set, types.NamespacedName{Namespace: object.Namespace}).Matches(object)
	})
}

func (r *Reconciler) namespaceChanged(ctx context.Context, change kube.Change) {
	if !change.Initial && change.LabelsChanged() {
		// No family has the empty name, so stillUpToDate doesn't know it, and all members are compared.
		r.enqueueMatching(ctx, types.NamespacedName{}, func(set *api.GrafanaDashboardSet) bool { return set.Spec.NamespaceSelector != nil })
	}
}

func (r *Reconciler) enqueueMatching(ctx context.Context, changedFamily types.NamespacedName, matches func(*api.GrafanaDashboardSet) bool) {
	var list api.GrafanaDashboardSetList
	if !r.enqueuer.Started() || r.Cluster.Cache.List(ctx, &list, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	for i := range list.Items {
		if matches(&list.Items[i]) {
			r.enqueue(client.ObjectKeyFromObject(&list.Items[i]), changedFamily)
		}
	}
}

// enqueue delays the reconcile, so that one reconcile serves the changes to many members. While the set has work to do, the
// delay grows with its size, so that a large set spends about a tenth of the time in reconciles. A set that is up to date
// has a short delay, because it must soon stop reporting the previous release as Ready.
func (r *Reconciler) enqueue(set, changedFamily types.NamespacedName) {
	const whileUpToDate, whileBusy, perMember = 100 * time.Millisecond, 250 * time.Millisecond, time.Millisecond
	st, delay := r.stateOf(set), whileUpToDate
	if members := st.membersWhileBusy.Load(); members > 0 {
		delay = whileBusy + perMember*time.Duration(members)
	}
	st.markChanged(changedFamily)
	r.enqueuer.EnqueueAfter(set, kube.PriorityNew, delay)
}

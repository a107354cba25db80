package set

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/source"
)

// SetupWithManager adds the controller and its watches.
func (r *Reconciler) SetupWithManager(_ context.Context, manager ctrl.Manager) error {
	r.Sources.Subscribe(r.sourceChanged)
	b := ctrl.NewControllerManagedBy(manager).
		For(r.Kind.New()).
		WatchesRawSource(r.enqueuer.Source(r.Sources)).
		Watches(r.Kind.New(), r.enqueuer.Handler(r.setChanged)).
		WithOptions(kube.ControllerOptions[ctrl.Request](r.Options.Workers, requeue.MaxPoll))
	for _, kind := range r.memberKinds() {
		b = b.Watches(kind.New(), r.enqueuer.Handler(r.resourceChanged))
	}
	if r.Cluster.WatchesNamespaces() && len(r.Sources.Readers) > 0 {
		b = b.Watches(kube.Metadata("Namespace"), r.enqueuer.Handler(r.namespaceChanged))
	}
	return b.Complete(kube.QuietOnStop(r))
}

// setChanged lets CauseOfDeletion tell a deleted set from a missing one when the garbage collector deletes the members.
func (r *Reconciler) setChanged(_ context.Context, change kube.Change) {
	if change.DeletedDespiteFinalizer() {
		r.deletedDespiteFinalizer.Store(change.Before.GetUID(), true)
	}
}

func (r *Reconciler) resourceChanged(_ context.Context, change kube.Change) {
	for _, resource := range change.Objects() {
		if kind, set, isMember := members.SetOf(resource); isMember && kind.Name == r.Kind.Name {
			r.enqueue(set, members.UndividedFamilyOf(resource.(api.Resource)), true)
		}
	}
}

func (r *Reconciler) sourceChanged(ctx context.Context, object source.Object, _ int) {
	r.enqueueMatching(ctx, members.FamilyOf(object), func(set api.Set) bool {
		return members.Selects(set, object) || slices.ContainsFunc(members.EnvRefs(set), func(ref source.Ref) bool { return ref.Matches(object) }) ||
			object.Labels.Has(api.SetLabel) && object.Namespace == set.GetNamespace() && object.Name == members.SecretOf(set).Name
	})
}

func (r *Reconciler) namespaceChanged(ctx context.Context, change kube.Change) {
	if !change.Initial && change.LabelsChanged() {
		// No family has the empty name, so stillUpToDate doesn't know it, and all members are compared.
		r.enqueueMatching(ctx, members.FamilyName{}, func(set api.Set) bool { return set.GetNamespaceSelector() != nil })
	}
}

func (r *Reconciler) enqueueMatching(ctx context.Context, changed members.FamilyName, matches func(api.Set) bool) {
	if !r.enqueuer.Started() {
		return
	}
	for _, set := range r.Cluster.Sets(ctx, r.Kind) {
		if matches(set) {
			r.enqueue(client.ObjectKeyFromObject(set), changed, false)
		}
	}
}

func (r *Reconciler) enqueue(set types.NamespacedName, changedFamily members.FamilyName, ofMember bool) {
	st := r.stateOf(set)
	st.markChanged(changedFamily)
	r.enqueuer.EnqueueAfter(set, kube.PriorityNew, st.pace.changed(ofMember, time.Now()))
}

package set

import (
	"context"
	"slices"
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

func familyKey(set types.UID, family members.FamilyName) string {
	return string(set) + "/" + family.String()
}

func ownerKeys(member client.Object) (keys []string) {
	if _, _, isMember := members.SetOf(member); !isMember {
		return nil
	}
	set := metav1.GetControllerOfNoCopy(member).UID
	for _, family := range members.FamiliesOf(member.(api.Resource)) {
		keys = append(keys, familyKey(set, family))
	}
	return append(keys, string(set))
}

// SetupWithManager adds the controller, its watches and its index.
func (r *Reconciler) SetupWithManager(ctx context.Context, manager ctrl.Manager) error {
	r.Sources.Subscribe(r.sourceChanged)
	b := ctrl.NewControllerManagedBy(manager).
		For(r.Kind.New()).
		WatchesRawSource(r.enqueuer.Source(r.Sources)).
		Watches(r.Kind.New(), r.enqueuer.Handler(r.setChanged)).
		WithOptions(kube.ControllerOptions(r.Options.Workers, requeue.MaxPoll))
	for _, kind := range r.memberKinds() {
		if err := r.Cluster.Cache.IndexField(ctx, kind.New(), byOwner, ownerKeys); err != nil {
			return err
		}
		b = b.Watches(kind.New(), r.enqueuer.Handler(r.resourceChanged))
	}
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

func (r *Reconciler) resourceChanged(_ context.Context, change kube.Change) {
	for _, resource := range change.Objects() {
		if kind, set, isMember := members.SetOf(resource); isMember && kind.Name == r.Kind.Name {
			r.enqueue(set, members.UndividedFamilyOf(resource.(api.Resource)))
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
			r.enqueue(client.ObjectKeyFromObject(set), changed)
		}
	}
}

// enqueue delays the reconcile, so that one reconcile serves the changes to many members. While the set has work to do, the
// delay grows with its size, so that a large set spends about a tenth of the time in reconciles. A set that is up to date
// has a short delay, because it must soon stop reporting the previous release as Ready.
func (r *Reconciler) enqueue(set types.NamespacedName, changedFamily members.FamilyName) {
	const whileUpToDate, whileBusy, perMember = 100 * time.Millisecond, 250 * time.Millisecond, time.Millisecond
	st, delay := r.stateOf(set), whileUpToDate
	if members := st.membersWhileBusy.Load(); members > 0 {
		delay = whileBusy + perMember*time.Duration(members)
	}
	st.markChanged(changedFamily)
	r.enqueuer.EnqueueAfter(set, kube.PriorityNew, delay)
}

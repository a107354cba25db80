// Package massremoval keeps each Grafana's status.massRemoval and its RemovalHeld condition.
//
// Resources read that list to learn whether their own removal is held or approved. A deleted
// resource does not wait once its object is listed, so this reconciler removes such objects itself.
package massremoval

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/claims"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/tuning"
)

// Reconciler reconciles Grafana resources, beside the reconciler in package grafana.
type Reconciler struct {
	Cluster  *kube.Cluster
	Sources  *kube.Sources
	Pool     *instance.Pool
	Kinds    index.Kinds
	Removals *claims.Removals
	// Unreconciled has an entry for each kind.
	Unreconciled []*claims.Unreconciled
	Options      tuning.Options

	enqueuer kube.Enqueuer
}

// SetupWithManager adds the controller to the manager.
func (r *Reconciler) SetupWithManager(_ context.Context, manager ctrl.Manager) error {
	// The delay lets one reconcile serve the many changes of an apply.
	r.Removals.OnChange = func(grafana types.NamespacedName) {
		r.enqueuer.EnqueueAfter(grafana, kube.PriorityNew, claims.CountMaxAge)
	}
	return ctrl.NewControllerManagedBy(manager).
		Named("massremoval").
		For(&api.Grafana{}).
		WatchesRawSource(r.enqueuer.Source(r.Sources)).
		WithOptions(kube.ControllerOptions[ctrl.Request](r.Options.Workers, requeue.MaxPoll)).
		Complete(kube.QuietOnStop(r))
}

// Reconcile brings the list up to date, and removes the approved objects whose resources are gone.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var g api.Grafana
	if err := r.Cluster.Cache.Get(ctx, request.NamespacedName, &g); err != nil {
		r.Removals.Forget(request.String())
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	anyRemoval := slices.ContainsFunc(r.Kinds, func(kind index.Kind) bool { return len(kind.RemovingFrom(ctx, request.String())) > 0 })
	if !anyRemoval && g.Status.MassRemoval == nil || kube.Terminating(&g) || !r.Cluster.InShard(ctx, &g) {
		return ctrl.Result{}, nil
	}

	inventory, err := r.Removals.Inventory(ctx, &g)
	if err != nil {
		return ctrl.Result{}, err
	}
	mass := removal.ReadMass(g.Status.MassRemoval)
	next := requeue.Deadline{At: mass.Update(inventory, removal.Policy{
		Guarded: r.Removals.Guarded(ctx, &g), Confirmation: g.Annotations[api.ConfirmRemovalAnnotation],
		Delay: r.Options.MassRemovalDelay, SettledAt: r.Removals.LastChange(request.String()).Add(r.Removals.ApplyGap),
	}, time.Now())}
	// Nothing is removed until its approval is stored, so that a crash can't lose the approval halfway.
	if equality.Semantic.DeepEqual(mass.Status(), g.Status.MassRemoval) {
		next.NoLaterThan(r.removeApproved(ctx, &g, &mass))
	}
	if err := r.writeStatus(ctx, &g, mass, mass.Batch(inventory).Total); err != nil {
		// The Ready condition belongs to the other reconciler, so this failure can only be an Event.
		return r.Cluster.HandleError(ctx, &g, fmt.Errorf("recording a mass removal: %w", err), func(kube.Condition) error { return err })
	}
	return ctrl.Result{RequeueAfter: next.After()}, nil
}

func (r *Reconciler) writeStatus(ctx context.Context, g *api.Grafana, mass removal.Mass, total int) error {
	before := g.Status.DeepCopy()
	g.Status.MassRemoval = mass.Status()
	held := mass.Held()
	reason, message := describe(g, mass, total, r.Options.MassRemovalDelay)
	if len(held) == 0 {
		meta.RemoveStatusCondition(&g.Status.Conditions, api.ConditionRemovalHeld)
	} else {
		meta.SetStatusCondition(&g.Status.Conditions, metav1.Condition{
			Type: api.ConditionRemovalHeld, Status: metav1.ConditionTrue, ObservedGeneration: max(g.Status.ObservedGeneration, 0),
			Reason: reason, Message: message,
		})
	}
	if equality.Semantic.DeepEqual(before, &g.Status) {
		return nil
	}
	if err := r.Cluster.Client.Status().Update(ctx, g); err != nil {
		return err
	}
	listed := removal.ReadMass(before.MassRemoval).Entries
	if slices.ContainsFunc(held, func(object removal.Object) bool { _, known := listed[object]; return !known }) {
		log.FromContext(ctx).Info("Holding a mass removal", "message", message)
		r.Cluster.Event(g, corev1.EventTypeWarning, api.ReasonRemovalHeld, message)
	}
	return nil
}

// describe returns the reason and the message of the RemovalHeld condition.
func describe(g *api.Grafana, mass removal.Mass, total int, delay time.Duration) (reason, message string) {
	var uids []string
	for _, object := range mass.Held() {
		uids = append(uids, object.UID)
	}
	message = fmt.Sprintf("%d of %d objects are no longer declared for this Grafana (%s)", len(uids), total, fault.List(uids))
	// A revert shortens the list and new resources raise the total, and neither ends the hold.
	if !(removal.Batch{Size: len(uids), Total: total}).IsMass() {
		message += "; they were part of a mass removal when it was held"
	}
	if g.Annotations[api.ConfirmRemovalAnnotation] != "" {
		message += "; the confirmation on this resource was for another list"
	}
	command := fmt.Sprintf("run: kubectl annotate -n %s hbg %s --overwrite %s=%s", g.Namespace, g.Name, api.ConfirmRemovalAnnotation, mass.Confirmation())
	if mass.NeedsConfirmation {
		return api.ReasonConfirmationNeeded, message + "; they stay until they are declared again; to remove them, " + command
	}
	return api.ReasonDelayed, fmt.Sprintf("%s; unless they are declared again, they are removed at %s; to remove them now, %s",
		message, mass.ChangedAt.Add(delay).UTC().Format(time.RFC3339), command)
}

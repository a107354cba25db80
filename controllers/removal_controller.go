package controllers

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// removalReconciler keeps each Grafana's status.massRemoval and its RemovalHeld condition.
// Resources read that list to learn whether their own removal is held or approved. The
// objects of resources that are gone by then are removed from here.
type removalReconciler struct {
	*operator
	doorbell
	// changes maps each Grafana's name to when a claim on it last began or ended being wanted.
	changes sync.Map
	// counts maps each Grafana's name to its latest pendingRemovals.
	counts   sync.Map
	counting singleflight.Group
}

func (r *removalReconciler) register(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).
		Named("massremoval").
		For(&api.Grafana{}).
		WatchesRawSource(r.source(r.sourcesReady)).
		WithOptions(r.controllerOptions(maxPoll)).
		Complete(r)
}

// resourceChanged hears of every change to a resource's claims or records.
func (r *removalReconciler) resourceChanged(c change) {
	var before, after []ownership.Claim
	if c.before != nil {
		before = ownership.ClaimsOf(c.before.(api.Resource))
	}
	if c.after != nil {
		after = ownership.ClaimsOf(c.after.(api.Resource))
	}
	for _, claim := range after {
		if !slices.ContainsFunc(before, func(was ownership.Claim) bool {
			return was.Target == claim.Target && (was.Leaving == nil) == (claim.Leaving == nil)
		}) {
			r.changes.Store(parseName(claim.Grafana), time.Now())
		}
	}
	for _, claim := range slices.Concat(before, after) {
		r.ringIn(parseName(claim.Grafana), priorityNew, inventoryAge)
	}
}

func (r *removalReconciler) lastChange(grafana types.NamespacedName) time.Time {
	known, _ := r.changes.Load(grafana)
	at, _ := known.(time.Time)
	return at
}

// applyGap is how long claims must stay as they are before an apply counts as finished.
func (r *removalReconciler) applyGap() time.Duration { return max(r.SuccessorWait, time.Second) }

func (r *removalReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var g api.Grafana
	if err := r.cache.Get(ctx, request.NamespacedName, &g); err != nil {
		r.changes.Delete(request.NamespacedName)
		r.counts.Delete(request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	anyLeaving := slices.ContainsFunc(r.resources, func(kind *resourceReconciler) bool {
		return len(kind.lookUp(ctx, byRemoval, request.String())) > 0
	})
	if !anyLeaving && g.Status.MassRemoval == nil || terminating(&g) || !r.inShard(ctx, &g) {
		return ctrl.Result{}, nil
	}

	inventory, err := r.inventoryOf(ctx, &g)
	if err != nil {
		return ctrl.Result{}, err
	}
	mass := removal.ReadMass(g.Status.MassRemoval)
	next := mass.Revise(inventory, removal.Policy{
		Guarded: r.guarded(ctx, &g), Confirmation: g.Annotations[api.ConfirmRemovalAnnotation],
		Delay: r.MassRemovalDelay, SettledAt: r.lastChange(request.NamespacedName).Add(r.applyGap()),
	}, time.Now())
	// An approval is stored before anything is removed on the strength of it.
	if equality.Semantic.DeepEqual(mass.Status(), g.Status.MassRemoval) {
		next = removal.Earliest(next, r.removeDelegated(ctx, &g, &mass))
	}
	if err := r.report(ctx, &g, mass, mass.Batch(inventory).Total); err != nil {
		// The Grafana's own reconciler writes Ready, so this failure is only an Event.
		return r.afterFailedPass(ctx, &g, fmt.Errorf("recording a mass removal: %w", err), func(verdict) error { return err })
	}
	if next.IsZero() {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{RequeueAfter: max(time.Until(next), time.Millisecond)}, nil
}

func (r *removalReconciler) report(ctx context.Context, g *api.Grafana, mass removal.Mass, total int) error {
	before := g.Status.DeepCopy()
	g.Status.MassRemoval = mass.Status()
	held := mass.Held()
	reason, message := r.describe(g, mass, total)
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
	if err := r.writer.Status().Update(ctx, g); err != nil {
		return err
	}
	was := removal.ReadMass(before.MassRemoval)
	if slices.ContainsFunc(held, func(object removal.Object) bool { _, known := was.Entries[object]; return !known }) {
		log.FromContext(ctx).Info("Holding a mass removal", "message", message)
		r.event(g, corev1.EventTypeWarning, api.ReasonRemovalHeld, message)
	}
	return nil
}

func (r *removalReconciler) describe(g *api.Grafana, mass removal.Mass, total int) (reason, message string) {
	var uids []string
	for _, object := range mass.Held() {
		uids = append(uids, object.UID)
	}
	message = fmt.Sprintf("%d of %d objects are no longer declared for this Grafana (%s)", len(uids), total, fault.List(uids))
	if g.Annotations[api.ConfirmRemovalAnnotation] != "" {
		message += "; the confirmation on this resource was for another list"
	}
	command := fmt.Sprintf("run: kubectl annotate -n %s hbg %s --overwrite %s=%s", g.Namespace, g.Name, api.ConfirmRemovalAnnotation, mass.Confirmation())
	if mass.NeedsConfirmation {
		return api.ReasonConfirmationNeeded, message + "; they stay until they are declared again; to remove them, " + command
	}
	return api.ReasonDelayed, fmt.Sprintf("%s; unless they are declared again, they are removed at %s; to remove them now, %s",
		message, mass.ChangedAt.Add(r.MassRemovalDelay).UTC().Format(time.RFC3339), command)
}

package controllers

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/selection"
)

const passTimeout = time.Minute

// resourceReconciler is the one loop for every kind that is written to Grafana.
//
// A pass works out what is wanted where, and hands each place that needs a visit
// to that Grafana's own queue. It doesn't wait: a finished visit wakes the
// resource, and the next pass reports it. So no Grafana can hold up another.
type resourceReconciler struct {
	*operator
	doorbell
	kind adapter.Kind
	// memories maps each resource's name to its *memory.
	memories  sync.Map
	newcomers newcomers
	// vanished maps names to the resources that were deleted in spite of our finalizer.
	vanished sync.Map
}

// pass is one run of the loop for one resource.
type pass struct {
	*resourceReconciler
	resource api.Resource
	// vanishedCopy is a vanished resource of this name, or nil. It may be what resource is a copy of.
	vanishedCopy api.Resource
	name         types.NamespacedName
	spec         *api.SyncSpec
	declaration  adapter.Declaration
	memory       *memory
	now          time.Time
	// news is read before the sources are, so that a change during the pass stays news for the next.
	news *news

	targets selection.Targets
	content content
	// wanted is where the content goes; claims adds the places that it may have gone before.
	wanted []ownership.Target
	claims []ownership.Claim
	// decided has an entry for each of the claims that are leaving.
	decided map[ownership.Target]decidedRemoval

	// notes are added to the Ready message.
	notes []string
	// next is when the resource is due again, if nothing wakes it.
	next time.Time
}

func (r *resourceReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	resource, vanishedCopy, err := r.current(ctx, request.NamespacedName)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || terminating(resource) && !controllerutil.ContainsFinalizer(resource, api.Finalizer) {
		r.forget(request.NamespacedName)
		r.newcomers.remove(request.NamespacedName)
		return ctrl.Result{}, nil
	}

	if !r.inShard(ctx, resource) {
		r.vanished.Delete(request.NamespacedName)
		return r.leaveToItsShard(resource), nil
	}

	p := &pass{
		resourceReconciler: r, resource: resource, vanishedCopy: vanishedCopy, name: request.NamespacedName, now: time.Now(),
		spec: resource.GetSyncSpec(), declaration: r.kind.Declare(resource), memory: r.memoryOf(resource),
	}
	p.news = p.memory.news.Load()
	if p.memory.isAheadOf(resource) && !p.hasVanished() {
		return ctrl.Result{RequeueAfter: retrySoon}, nil
	}
	if terminating(resource) {
		r.newcomers.remove(p.name)
	}
	if err := p.run(ctx); err != nil {
		return r.afterFailedPass(ctx, resource, err, func(v verdict) error { return p.reportFailure(ctx, v) })
	}
	switch {
	case fault.Reason(p.content.err) == api.ReasonProgressing:
	case p.content.undecided && p.targets.Err == nil:
		r.newcomers.noteFailure(p.name) // it says what it wants once Grafana is back
	default:
		r.newcomers.remove(p.name)
	}
	if p.next.IsZero() {
		return ctrl.Result{}, nil
	}
	return ctrl.Result{RequeueAfter: max(time.Until(p.next), time.Millisecond), Priority: new(priorityRoutine)}, nil
}

func (p *pass) run(ctx context.Context) (err error) {
	if p.spec.Suspend && !terminating(p.resource) {
		p.memory.cancelVisits()
		return p.reportSuspended(ctx)
	}
	if p.memory.syncRequest.notice(p.resource, &p.resource.GetSyncStatus().Status, p.now) {
		p.memory.wantsFreshDownload = true
	}
	if p.targets, err = p.targetsOf(ctx, p.resource); err != nil {
		return err
	}
	if !terminating(p.resource) {
		p.content = p.loadContent(ctx)
	}
	if p.content.undecided {
		return p.report(ctx)
	}

	if err := p.claim(ctx); err != nil || terminating(p.resource) && len(p.claims) == 0 {
		return err
	}
	p.visit(ctx)
	p.supersede(ctx, api.SupersededUnlabel)
	if err := p.report(ctx); err != nil {
		return err
	}
	if p.contentIsLive() {
		p.supersede(ctx, api.SupersededDelete)
	}
	return nil
}

// dueAt asks for another pass no later than at.
func (p *pass) dueAt(at time.Time) {
	if p.next.IsZero() || at.Before(p.next) {
		p.next = at
	}
}

func (p *pass) resyncPeriod() time.Duration {
	if period := p.spec.ResyncPeriod.Or(0); period > 0 {
		return max(period, time.Second)
	}
	return p.ResyncPeriod
}

func terminating(object client.Object) bool { return object.GetDeletionTimestamp() != nil }

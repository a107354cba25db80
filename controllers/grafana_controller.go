package controllers

import (
	"context"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// grafanaReconciler runs the Grafanas that aren't external, keeps the pool equal
// to the Grafana resources, and reports what the pool finds. It waits for Grafana
// itself only to change the admin password.
type grafanaReconciler struct {
	*operator
	doorbell
	// memories maps each resource's name to its *grafanaMemory.
	memories sync.Map
}

// grafanaPass is one run of the reconciler for one Grafana.
type grafanaPass struct {
	*grafanaReconciler
	grafana *api.Grafana
	memory  *grafanaMemory
	now     time.Time

	choices []api.Choice
	// layers holds the config layers, once the pod has been given them.
	layers []source.Pick
	// superseding holds the layers whose older generations are to go.
	superseding []source.Pick
	found       found
	// problem is the failure that the pass reports, and fail sets it. The instance may be usable all the same.
	problem error
	storage workload.Finding
	// storageSeen means that the pass got as far as the claim.
	storageSeen bool
	// stranded tells of a retained claim that may hold this Grafana's data.
	stranded string
	// notes are added to the Ready message.
	notes []string
	// next is how soon another pass is due, if nothing wakes it.
	next time.Duration
}

func (r *grafanaReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var grafana api.Grafana
	if err := r.cache.Get(ctx, request.NamespacedName, &grafana); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || grafana.DeletionTimestamp != nil {
		r.pool.Remove(request.NamespacedName)
		r.memories.Delete(request.NamespacedName)
		return ctrl.Result{}, nil
	}

	p := &grafanaPass{grafanaReconciler: r, grafana: &grafana, memory: r.memoryOf(&grafana), now: time.Now()}
	if versionOf(&grafana) < p.memory.written {
		// The cache doesn't show the last status write yet, so this pass would only repeat it.
		return ctrl.Result{RequeueAfter: retrySoon}, nil
	}
	if err := p.run(ctx); err != nil {
		return afterFailedWrite(err)
	}
	return ctrl.Result{RequeueAfter: p.next}, nil
}

// run returns the failures that have to be retried. Steps hand theirs to fail and don't end
// the pass, so the pool always gets an instance and the status always tells of the problem.
func (p *grafanaPass) run(ctx context.Context) error {
	ours := p.inShard(ctx, p.grafana)
	if p.memory.syncRequest.notice(p.grafana, &p.grafana.Status.Status, p.now) {
		clear(p.memory.refusals)
	}
	running := p.connectTo(p.prepare(ctx, ours))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case outOfDate(p.problem):
		// The next pass follows at once, and reads what has changed.
	case !ours:
		p.reportAsFollower(running)
	case running.State().Epoch == 0:
		// The first health check wakes the Grafana when it is done, and that pass reports.
	default:
		if err := p.report(ctx, running); err != nil {
			return err
		}
		p.supersede(ctx)
	}
	if fault.Unexpected(p.problem) {
		return p.problem
	}
	return nil
}

// prepare brings the workload up to date, if that is this shard's job, and returns the settings for reaching Grafana.
func (p *grafanaPass) prepare(ctx context.Context, ours bool) (settings instance.Settings) {
	// A request that hangs must leave time to write the status.
	ctx, cancel := context.WithTimeout(ctx, passTimeout*3/4)
	defer cancel()

	settings, p.choices = p.settingsOf(ctx, p.grafana)
	switch {
	case !ours:
		p.follow(ctx, &settings)
	case p.grafana.Managed():
		p.manage(ctx, &settings)
	default:
		p.fail(p.standDown(ctx))
	}
	return settings
}

// fail records the pass's problem, and ignores nil. The first one stands, except that an
// unexpected failure replaces any other, because only that one has the pass retried.
func (p *grafanaPass) fail(err error) {
	if p.problem == nil || fault.Unexpected(err) && !fault.Unexpected(p.problem) {
		p.problem = fault.Stable(err)
	}
}

// dueIn asks for another pass no later than this.
func (p *grafanaPass) dueIn(wait time.Duration) {
	if wait > 0 && (p.next == 0 || wait < p.next) {
		p.next = wait
	}
}

// pollInterval is for what no watch shows: a user's claim, an HTTPRoute, another controller's object.
func (r *grafanaReconciler) pollInterval() time.Duration { return 3 * r.ProbeInterval }

func parseName(name string) types.NamespacedName {
	namespace, name, _ := strings.Cut(name, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// Package grafana reconciles Grafana resources. It runs the Grafanas that are not external, gives
// the pool of instances the settings for reaching each Grafana, and reports what the pool finds.
package grafana

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/controllers/internal/superseded"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/tuning"
	"hashboard.dev/hashboard/internal/workload"
)

// Reconciler sends requests to Grafana only to change the admin password.
// The pool checks health in the background, and HealthChanged is called with each new result.
type Reconciler struct {
	Cluster *kube.Cluster
	Sources *kube.Sources
	Kinds   index.Kinds
	Cleaner superseded.Cleaner
	Pool    *instance.Pool
	Options tuning.Options

	enqueuer kube.Enqueuer
	// states maps each Grafana's name to its *state.
	states sync.Map
}

// scope is what the steps of one reconcile work on.
type scope struct {
	// grafana, state and now are set by Reconcile.
	grafana *api.Grafana
	state   *state
	now     time.Time
	// live is set by readLiveObjects. A step that writes an object puts the API server's reply here.
	live liveObjects
}

// outcome is what reconcileKubernetes found and did.
type outcome struct {
	// settings say how to reach Grafana.
	settings instance.Settings
	// choices records which generation each reference led to.
	choices  []api.Choice
	workload workloadResult
	// rollout says why a managed Grafana's Deployment is not fully rolled out.
	rollout error
	// notes are added to the Ready message.
	notes []string
	// problem is the failure to report. Grafana may be usable all the same.
	problem error
}

// Reconcile goes on after a step has failed, so that the pool always gets settings and the status always shows the problem.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	g := &api.Grafana{}
	if err := r.Cluster.Cache.Get(ctx, request.NamespacedName, g); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || kube.Terminating(g) {
		r.Pool.Remove(request.NamespacedName)
		r.states.Delete(request.NamespacedName)
		return ctrl.Result{}, nil
	}
	s := &scope{grafana: g, state: r.stateOf(g), now: time.Now()}
	if kube.Version(g) < s.state.writtenVersion {
		// The cache doesn't show the last status write yet, so this reconcile would only repeat that write.
		return ctrl.Result{RequeueAfter: requeue.AfterStaleCache}, nil
	}
	if s.state.syncNow.Observe(g, &g.Status.Status, s.now) {
		clear(s.state.refusedWrites)
	}

	inShard := r.Cluster.InShard(ctx, g)
	result := r.reconcileKubernetes(ctx, s, inShard)
	running := r.configurePool(s, result.settings)

	var err error
	var next requeue.Deadline
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case kube.LostRace(result.problem):
		// The next reconcile follows at once, and reads what has changed.
	case !inShard:
		r.reportInOtherShard(g, running, result.problem)
	case running.State().Epoch == 0:
		// The first health check is under way. It enqueues the Grafana, and that reconcile writes the status.
	default:
		var stored bool
		if stored, err = r.updateStatus(ctx, s, result, running); stored {
			next = r.cleanSuperseded(ctx, s, result)
		}
	}
	if err == nil && fault.Unexpected(result.problem) {
		err = result.problem
	}
	if kube.LostRace(err) {
		return ctrl.Result{RequeueAfter: requeue.AfterStaleCache}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	if inShard && g.Managed() {
		next.NoLaterThan(r.nextWorkloadCheck(g, result))
	}
	// Every shard takes the address from these objects.
	if len(publicObjects(g)) > 0 {
		next.NoLaterThan(time.Now().Add(r.pollInterval()))
	}
	return ctrl.Result{RequeueAfter: next.After()}, nil
}

// reconcileKubernetes brings the workload up to date, if that is this shard's job, and finds out how to reach Grafana.
func (r *Reconciler) reconcileKubernetes(ctx context.Context, s *scope, inShard bool) outcome {
	// A request that hangs must leave time to write the status.
	ctx, cancel := context.WithTimeout(ctx, kube.ReconcileTimeout*3/4)
	defer cancel()

	settings, choices := r.readSettings(ctx, s)
	result := outcome{settings: settings}
	if s.grafana.Managed() {
		result = r.reconcileManaged(ctx, s, settings, inShard)
		choices = append(choices, withRecordedChoices(s.grafana, result.workload.choices)...)
	} else if inShard {
		result.notes, result.problem = r.reconcileExternal(ctx, s)
	}
	if fault.Unexpected(settings.Invalid) {
		result.problem = mainProblem(result.problem, settings.Invalid)
	}
	result.choices, result.problem = choices, fault.Stable(result.problem)
	return result
}

// mainProblem picks the failure to report. That is the first, unless only the second
// is unexpected, because only an unexpected failure has the reconcile retried.
func mainProblem(first, second error) error {
	if first == nil || fault.Unexpected(second) && !fault.Unexpected(first) {
		return second
	}
	return first
}

// nextWorkloadCheck returns when a managed Grafana is reconciled again if no event comes first.
func (r *Reconciler) nextWorkloadCheck(g *api.Grafana, result outcome) time.Time {
	now, storage := time.Now(), result.workload.storage
	next := requeue.Deadline{At: now.Add(r.Options.ResyncPeriod)}
	next.NoLaterThan(result.workload.pluginsChangeAt)
	mountsUsersPVC := workload.MountedPVC(g) != "" && !workload.GeneratesPVC(g)
	hasUnwatched := mountsUsersPVC || g.Spec.HTTPRoute != nil || g.Spec.Route != nil || result.workload.othersService
	if result.problem != nil || storage.failing() || storage.retainedPVCs != "" || hasUnwatched {
		next.NoLaterThan(now.Add(r.pollInterval()))
	}
	return next.At
}

// pollInterval is for changes that no watch shows: to a user's PVC, an HTTPRoute, a Route or another controller's object.
func (r *Reconciler) pollInterval() time.Duration { return 3 * r.Options.ProbeInterval }

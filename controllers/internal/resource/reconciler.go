// Package resource has the one reconciler for all kinds that are written to Grafana.
//
// A change takes two reconciles. The first works out what is wanted, and queues a task on each Grafana
// that needs one. That Grafana's worker runs the task (worker.go), and enqueues the resource again.
// The second reconcile writes the status. No reconcile waits for a task, so no Grafana can hold up another.
//
// A deletion takes at least three. The deletion timestamp marks all of the resource's claims as being removed
// (package ownership explains claims). decideRemoval waits a few seconds for a resource that takes the object
// over, and then a task removes it. The last reconcile drops the claims, and the finalizer with them.
package resource

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/claims"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/controllers/internal/superseded"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/selection"
	"hashboard.dev/hashboard/internal/tuning"
)

// Reconciler reconciles the resources of one kind.
type Reconciler struct {
	Kind    index.Kind
	Kinds   index.Kinds
	Cluster *kube.Cluster
	Sources *kube.Sources
	Loader  *desired.Loader
	Cleaner superseded.Cleaner
	Pool    *instance.Pool
	// Others has the resources of all kinds, as an adapter sees them.
	Others adapter.Cluster
	// OtherHolders finds the resources of other kinds that hold objects of this one. It may be nil.
	OtherHolders adapter.FindHolder

	Removals     *claims.Removals
	Unreconciled *claims.Unreconciled
	// These call Recheck and Enqueue on the reconciler of the key's kind.
	RecheckAnyKind, EnqueueAnyKind func(instance.Key)
	Options                        tuning.Options

	enqueuer kube.Enqueuer
	mapping  *meta.RESTMapping
	logger   logr.Logger
	// states maps each resource's name to its *state.
	states sync.Map
	// deleted maps names to copies of the resources that were deleted despite our finalizer.
	deleted sync.Map
}

// scope is what the steps of one reconcile share.
type scope struct {
	// These are set before the first step.
	resource    api.Resource
	name        types.NamespacedName
	declaration adapter.Declaration
	state       *state
	now         time.Time
	// deleted is the copy of a resource of this name that was deleted despite our finalizer, or nil.
	deleted api.Resource
	// storedClaims are the resource's claims and those of the deleted copy, as they were before this reconcile.
	storedClaims []ownership.Claim
	// change is read before the sources are, so that a change during this reconcile is left for the next.
	change *change

	// grafanas and content are set by reconcile, as its first two steps. A terminating resource has no content.
	grafanas selection.Grafanas
	content  desired.Content

	// next is when to reconcile again if no event comes. Any step may bring it forward.
	next requeue.Deadline
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	name := request.NamespacedName
	resource, deleted, err := r.get(ctx, name)
	switch {
	case err != nil:
		return ctrl.Result{}, err
	case resource == nil:
		r.forget(name)
		r.Unreconciled.Remove(name)
		return ctrl.Result{}, nil
	case !r.Cluster.InShard(ctx, resource):
		return r.leaveToOtherShard(resource), nil
	}

	s := &scope{resource: resource, name: name, declaration: r.Kind.Declare(resource), state: r.stateOf(resource), now: time.Now(), deleted: deleted}
	s.storedClaims, s.change = storedClaims(resource, deleted), s.state.lastChange.Load()
	if kube.Version(resource) < s.state.writtenVersion && !s.isDeletedCopy() {
		return ctrl.Result{RequeueAfter: requeue.AfterStaleCache}, nil
	}
	if kube.Terminating(resource) {
		r.Unreconciled.Remove(name)
	}
	if err := r.reconcile(ctx, s); err != nil {
		return r.Cluster.HandleError(ctx, resource, err, func(ready kube.Condition) error {
			r.Unreconciled.MarkFailing(name)
			return r.writeFailure(ctx, s, ready)
		})
	}

	switch {
	case fault.Reason(s.content.Err) == api.ReasonProgressing:
		// The content is on its way, and may yet claim a uid.
	case s.content.Undecided && s.grafanas.Err == nil:
		r.Unreconciled.MarkFailing(name) // the resource can claim a uid only once Grafana is back
	default:
		r.Unreconciled.Remove(name)
	}
	return ctrl.Result{RequeueAfter: s.next.After(), Priority: new(kube.PriorityResync)}, nil
}

func (r *Reconciler) reconcile(ctx context.Context, s *scope) (err error) {
	if s.resource.GetSyncSpec().Suspend && !kube.Terminating(s.resource) {
		s.state.cancelTasks()
		r.Loader.Forget(&s.state.content)
		return r.writeStatus(ctx, s, s.resource.GetSyncStatus().DeepCopy(), kube.Suspended)
	}
	if s.state.syncNow.Observe(s.resource, &s.resource.GetSyncStatus().Status, s.now) {
		s.state.content.FreshDownload = true
	}

	if s.grafanas, err = r.selectGrafanas(ctx, s.resource); err != nil {
		return err
	}
	if kube.Terminating(s.resource) {
		r.Loader.Forget(&s.state.content)
	} else {
		s.content = r.loadContent(ctx, s)
	}
	if s.content.Undecided {
		if fault.Reason(s.content.Err) == api.ReasonProgressing {
			return nil
		}
		return r.writeFailure(ctx, s, kube.Failed(s.content.Err))
	}

	// The claims and the finalizer are stored before anything is written to Grafana.
	plan, err := r.updateClaims(ctx, s)
	if err != nil {
		return err
	}
	if kube.Terminating(s.resource) && len(plan) == 0 {
		return nil // the finalizer is gone, so there is no status to write
	}
	r.queueTasks(ctx, s, plan)

	// An older generation is unlabelled at once, so that a revert shows as a change. It is deleted only once Grafana has the newer one.
	notes := r.cleanSuperseded(ctx, s, api.SupersededUnlabel)
	if err := r.updateStatus(ctx, s, plan, notes); err != nil {
		return err
	}
	s.state.releaseAccepted(s.resource.GetSyncStatus().Digest)
	if hasCurrentContent(s.resource, s.content.Current) {
		r.cleanSuperseded(ctx, s, api.SupersededDelete)
	}
	return nil
}

// leaveToOtherShard drops a resource's state. A new resource stays among the
// unreconciled until its own shard has stored its claims or a status, so that removals here wait for it.
func (r *Reconciler) leaveToOtherShard(resource api.Resource) ctrl.Result {
	name := client.ObjectKeyFromObject(resource)
	r.deleted.Delete(name)
	r.forget(name)
	untouched := len(ownership.ClaimsOf(resource)) == 0 && len(resource.GetSyncStatus().Conditions) == 0
	if wait := time.Until(r.Unreconciled.AddedAt(name).Add(r.Options.WaitForOthers)); untouched && wait > 0 {
		return ctrl.Result{RequeueAfter: wait, Priority: new(kube.PriorityResync)}
	}
	r.Unreconciled.Remove(name)
	return ctrl.Result{}
}

// cleanSuperseded unlabels or deletes the older generations of the references that have this policy. It returns notes for the Ready message.
func (r *Reconciler) cleanSuperseded(ctx context.Context, s *scope, policy api.SupersededPolicy) (notes []string) {
	for _, pick := range s.content.Picks {
		for _, older := range pick.Superseded() {
			if user := r.Cleaner.UserOf(ctx, older, pick.Ref.Superseded, s.resource.GetUID()); user != "" {
				notes = append(notes, fmt.Sprintf("%s is left as it is because %s uses it", older.Name, user))
			} else if pick.Ref.Superseded != policy {
				continue
			} else if err := r.Cleaner.Clean(ctx, s.resource, pick, older); err != nil {
				notes = append(notes, err.Error())
				s.next.NoLaterThan(s.now.Add(requeue.MaxPoll))
			}
		}
	}
	return notes
}

// Package mirror serves the objects of grafana-operator v5. For each such object, an original, it keeps one of
// Hashboard's resources of the same kind and name, a mirror, and copies the mirror's outcome to the original's status.
// It never talks to Grafana: mirrors are reconciled like any other resource.
//
// An original gets no finalizer, so nothing waits for this operator once it no longer serves the original. A mirror gets
// no owner reference, so the garbage collector never deletes one because a CRD was deleted or an original restored.
package mirror

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/tuning"
)

// Reconciler runs even if no kind is served, so that it suspends the mirrors that an earlier configuration has left.
type Reconciler struct {
	Cluster *kube.Cluster
	Options tuning.Options

	originals originals
	// states maps each request to its *state.
	states sync.Map
}

// request names an original and its mirror.
type request struct {
	kind string
	types.NamespacedName
}

// state is what is remembered between the reconciles of one request.
type state struct {
	// missingSince is when the original was first seen to be deleted.
	missingSince time.Time
	// routeMissingSince is when a policy began to wait for the mirror of a route.
	routeMissingSince time.Time
	// deletedSpec is the spec of a mirror that was deleted while its original stayed. The next mirror takes its uid from it.
	deletedSpec map[string]any
	// lastWarning keeps a Warning from being repeated.
	lastWarning string
	// dataFreed is the uid of the original that has been taken off its PVC and Secrets as their owner.
	dataFreed types.UID
}

// scope is what the steps of one reconcile share.
type scope struct {
	request
	oldKind conversion.Kind
	state   *state
	now     time.Time
	// original and mirror are nil if there is none. They share memory with the caches and must not be changed.
	original *unstructured.Unstructured
	mirror   client.Object
	// nameTaken means that a resource which is no mirror has the mirror's name.
	nameTaken bool
	// next is when to reconcile again if no event comes.
	next requeue.Deadline
}

// Reconcile usually ends with its first write. A watch shows that write, and the next reconcile goes on from it.
func (r *Reconciler) Reconcile(ctx context.Context, req request) (ctrl.Result, error) {
	kind, _ := conversion.KindOf(conversion.V5.String(), req.kind)
	s := &scope{request: req, oldKind: kind, now: time.Now()}
	var known bool
	s.original, known = r.originals.get(req)

	resource := r.newResource(req.kind)
	switch err := r.Cluster.Cache.Get(ctx, req.NamespacedName, resource, client.UnsafeDisableDeepCopy); {
	case client.IgnoreNotFound(err) != nil:
		return ctrl.Result{}, err
	case err == nil && kube.IsMirror(resource):
		s.mirror = resource
	case err == nil:
		s.nameTaken = true
	}
	if !r.inShard(ctx, s) {
		r.states.Delete(req)
		return ctrl.Result{}, nil
	}
	remembered, _ := r.states.LoadOrStore(req, &state{})
	s.state = remembered.(*state)

	err := r.reconcile(ctx, s, known)
	if kube.LostRace(err) {
		return ctrl.Result{RequeueAfter: requeue.FirstRetry}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: s.next.After()}, nil
}

func (r *Reconciler) reconcile(ctx context.Context, s *scope, known bool) error {
	if s.original != nil && !kube.Terminating(s.original) {
		s.state.missingSince = time.Time{}
	}
	switch {
	case s.mirror != nil && kube.IsApplied(s.mirror) && !kube.Terminating(s.mirror):
		return r.releaseMirror(ctx, s)
	case !r.originals.watched(s.request):
		return r.leaveUnserved(ctx, s)
	case !known:
		return nil // the request is enqueued again once the originals can be read
	case s.original != nil && !r.selects(s.original) && s.kind != conversion.GrafanaKind:
		return r.leaveUnserved(ctx, s)
	case s.original == nil || kube.Terminating(s.original):
		return r.reconcileDelete(ctx, s)
	case s.mirror != nil && kube.Terminating(s.mirror):
		return r.awaitNextMirror(ctx, s)
	}
	return r.serve(ctx, s)
}

// inShard goes by the mirror once there is one. The shard that copies a new label to it thereby passes it on.
func (r *Reconciler) inShard(ctx context.Context, s *scope) bool {
	if s.mirror != nil {
		return r.Cluster.InShard(ctx, s.mirror)
	}
	return s.original != nil && r.Cluster.InShard(ctx, s.original)
}

// leaveUnserved suspends a mirror, so that grafana-operator can serve the original again. The original is not written to.
func (r *Reconciler) leaveUnserved(ctx context.Context, s *scope) error {
	if s.mirror == nil || kube.Terminating(s.mirror) || kube.MirrorStateOf(s.mirror) == kube.MirrorKept && s.original == nil {
		return nil
	}
	return r.setState(ctx, s, kube.MirrorUnserved)
}

func (r *Reconciler) newResource(kind string) client.Object {
	object, _ := r.Cluster.Client.Scheme().New(api.GroupVersion.WithKind(kind)) // each kind that can be converted is also ours
	return object.(client.Object)
}

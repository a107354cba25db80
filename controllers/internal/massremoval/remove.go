package massremoval

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/claims"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/removal"
	"hashboard.dev/hashboard/internal/requeue"
)

// removeApproved removes the approved objects whose resources are gone, and takes them off
// the list. It returns when to go on, or the zero time if none is left.
func (r *Reconciler) removeApproved(ctx context.Context, g *api.Grafana, mass *removal.Mass) (again time.Time) {
	objects := mass.Where(func(e removal.Entry) bool { return e.ResourceDeleted && e.Approved })
	if len(objects) == 0 {
		return time.Time{}
	}
	i, now := r.Pool.Get(client.ObjectKeyFromObject(g).String()), time.Now()
	if i == nil || !i.State().Ready() {
		return now.Add(requeue.MaxRetry)
	}
	// The manifests may have been restored while the operator or Grafana was down, so new resources get their chance first.
	if removal.Decide(removal.Facts{
		Cause: removal.MassApproved, State: removal.Approved, Since: i.State().ReadySince,
		Grace: r.Options.SuccessorWait, WaitForOthers: r.Options.WaitForOthers,
		AwaitsOthers: slices.ContainsFunc(r.Unreconciled, func(u *claims.Unreconciled) bool { return u.Delays("") }),
	}, now).Action != removal.Remove {
		return now.Add(requeue.FirstRetry)
	}

	// Half of the reconcile's time is left for writing the status.
	ctx, cancel := context.WithTimeout(ctx, kube.ReconcileTimeout/2)
	defer cancel()
	// Going backwards removes dashboards before the panels that they show and the folders that they are in.
	for _, kind := range slices.Backward(r.Kinds) {
		ofKind := slices.DeleteFunc(slices.Clone(objects), func(o removal.Object) bool { return o.Kind != kind.Name })
		removed, refused, err := r.removeAll(ctx, g, i, kind, ofKind)
		for _, object := range removed {
			delete(mass.Entries, object)
		}
		if fault.Reason(err) == api.ReasonRemoving && !refused {
			return time.Now().Add(time.Second)
		} else if err != nil {
			r.Cluster.Event(g, corev1.EventTypeWarning, fault.Reason(err), "an approved removal has failed, and is tried again: "+err.Error())
			if refused {
				return time.Now().Add(grafana.LongestWaitAfterRefusal)
			}
			return time.Now().Add(requeue.MaxPoll)
		}
	}
	return time.Time{}
}

// removeAll removes objects of one kind in parallel, and stops once Grafana has refused a request.
// The order is random, so that one object that is always refused holds up no other for long.
func (r *Reconciler) removeAll(ctx context.Context, g *api.Grafana, i *instance.Instance, kind index.Kind, objects []removal.Object) (removed []removal.Object, refused bool, err error) {
	errs := make([]error, len(objects))
	var anyRefused atomic.Bool
	var group errgroup.Group
	if group.SetLimit(r.Options.Workers); kind.Lock != "" {
		group.SetLimit(1)
	}
	for _, n := range rand.Perm(len(objects)) {
		group.Go(func() error {
			if anyRefused.Load() {
				errs[n] = fault.New(api.ReasonRemoving, "Grafana has refused another removal")
			} else if errs[n] = r.remove(ctx, g, i, kind, objects[n].UID); grafana.IsRefused(errs[n]) {
				anyRefused.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // errs has the failures

	for n, failure := range errs {
		if failure == nil {
			removed = append(removed, objects[n])
		} else if err == nil || fault.Reason(err) == api.ReasonRemoving {
			err = failure // a removal that only has to be repeated must not hide one that has failed
		}
	}
	return removed, anyRefused.Load(), err
}

func (r *Reconciler) remove(ctx context.Context, g *api.Grafana, i *instance.Instance, kind index.Kind, uid string) error {
	if err := ctx.Err(); err != nil {
		return fault.New(api.ReasonRemoving, "the reconcile has run out of time: %w", err)
	}
	release := i.Reserve(uid, kind.Lock)
	if release == nil {
		return fault.New(api.ReasonRemoving, "a resource is working on uid %s", uid)
	}
	defer release()

	i.Untrack(instance.Key{}, kind.Remote, uid)
	result := converge.Remove(ctx, i.Session, converge.Request{
		Remote: kind.Remote, Peers: claims.Peers{Cluster: r.Cluster, Sources: r.Sources, Pool: r.Pool, Kind: kind}, Record: api.InstanceStatus{Name: i.Name(), UID: uid},
	}, converge.Removal{Cause: removal.MassApproved})
	switch {
	case fault.Reason(result.Err) == api.ReasonInUse:
		// Dashboards still use the object, and it has no resource that could wait for them to go.
		log.FromContext(ctx).Info("Leaving an object in Grafana", "note", result.Err.Error())
		r.Cluster.Event(g, corev1.EventTypeWarning, api.ReasonLeftBehind, result.Err.Error())
		return nil
	case result.Event == api.ReasonRemoved:
		i.Session.Folders.EnqueueSweep(result.Record.FolderUID)
		r.Cluster.ReportRemoval(client.ObjectKeyFromObject(g), result.Note)
	case result.Event != "":
		r.Cluster.Event(g, corev1.EventTypeWarning, result.Event, result.Note)
	}
	return result.Err
}

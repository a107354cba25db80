package controllers

import (
	"cmp"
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
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/removal"
)

// removeDelegated removes the approved objects whose resources are gone, and takes them off
// the list. It returns when to go on, or the zero time if none is left.
func (r *removalReconciler) removeDelegated(ctx context.Context, g *api.Grafana, mass *removal.Mass) (again time.Time) {
	objects := mass.Where(func(e removal.Entry) bool { return e.ResourceDeleted && e.Approved })
	if len(objects) == 0 {
		return time.Time{}
	}
	i, now := r.pool.Get(client.ObjectKeyFromObject(g)), time.Now()
	if i == nil || !i.State().Ready() {
		return now.Add(maxRetry)
	}
	// The manifests may have been restored while the operator or Grafana was down.
	if removal.Decide(removal.Facts{
		Cause: removal.MassApproved, State: removal.Approved, Since: i.State().ReadySince, Grace: r.SuccessorWait,
		WaitForOthers: r.WaitForOthers,
		AwaitsOthers:  slices.ContainsFunc(r.resources, func(kind *resourceReconciler) bool { return kind.newcomers.concern("") }),
	}, now).Action != removal.Remove {
		return now.Add(firstRetry)
	}

	// Half of the pass's time is left for writing the status.
	ctx, cancel := context.WithTimeout(ctx, passTimeout/2)
	defer cancel()
	// Dashboards go before the panels that they show and the folders that they are in.
	kinds := slices.SortedFunc(slices.Values(r.resources), func(a, b *resourceReconciler) int {
		return cmp.Compare(b.kind.Depth(kinds.All), a.kind.Depth(kinds.All))
	})
	for _, kind := range kinds {
		ofKind := slices.DeleteFunc(slices.Clone(objects), func(o removal.Object) bool { return o.Kind != kind.kind.Name })
		// A round ends at the first refusal. In a random order, one refused object holds up no other for long.
		rand.Shuffle(len(ofKind), func(a, b int) { ofKind[a], ofKind[b] = ofKind[b], ofKind[a] })
		removed := make([]bool, len(ofKind))
		var refused atomic.Bool
		var group errgroup.Group
		group.SetLimit(r.Workers)
		for n, object := range ofKind {
			group.Go(func() error {
				if refused.Load() {
					return nil
				}
				err := kind.removeWithoutResource(ctx, g, i, object.UID)
				if removed[n] = err == nil; grafana.IsRefused(err) {
					refused.Store(true)
				}
				return err
			})
		}
		err := group.Wait()
		for n, object := range ofKind {
			if removed[n] {
				delete(mass.Entries, object)
			}
		}
		if fault.Reason(err) == api.ReasonRemoving && !refused.Load() {
			return time.Now().Add(time.Second)
		} else if err != nil {
			r.event(g, corev1.EventTypeWarning, fault.Reason(err), "an approved removal has failed, and is tried again: "+err.Error())
			if refused.Load() {
				return time.Now().Add(grafana.LongestWaitAfterRefusal)
			}
			return time.Now().Add(maxPoll)
		}
	}
	return time.Time{}
}

func (r *resourceReconciler) removeWithoutResource(ctx context.Context, g *api.Grafana, i *instance.Instance, uid string) error {
	if err := ctx.Err(); err != nil {
		return fault.New(api.ReasonRemoving, "the pass has run out of time: %w", err)
	}
	name := client.ObjectKeyFromObject(g)
	i.Dismiss(r.kind.Remote, uid)
	claimant := converge.Request{Remote: r.kind.Remote, Peers: peers{resourceReconciler: r}, Record: api.InstanceStatus{Name: name.String(), UID: uid}}
	outcome := converge.Remove(ctx, i.Session, claimant, converge.Removal{Cause: removal.MassApproved})
	switch {
	case fault.Reason(outcome.Err) == api.ReasonInUse:
		// No resource is left to wait for the dashboards that use it.
		log.FromContext(ctx).Info("Leaving an object in Grafana", "note", outcome.Err.Error())
		r.event(g, corev1.EventTypeWarning, api.ReasonLeftBehind, outcome.Err.Error())
		return nil
	case outcome.Event == api.ReasonRemoved:
		i.Session.Folders.Vacated(outcome.Record.FolderUID)
		r.Removed(name, outcome.Note)
	case outcome.Event != "":
		r.Report(name, outcome.Event, outcome.Note)
	}
	return outcome.Err
}

package claims

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// CountMaxAge is how long a count of pending removals is used. Taking one reads every resource.
const CountMaxAge = time.Second

// Sets knows why a set's member is being deleted.
type Sets interface {
	CauseOfDeletion(ctx context.Context, member api.Resource) (removal.Cause, error)
}

// Removals gathers the facts about pending removals. The resource reconcilers use
// it to decide on one removal, and the mass-removal reconciler to list them all.
type Removals struct {
	Cluster *kube.Cluster
	Pool    *instance.Pool
	Kinds   index.Kinds
	Sets    Sets
	// ApplyGap is how long the claims on a Grafana must stay as they are before an apply counts as finished.
	ApplyGap time.Duration
	// OnChange is called with each Grafana on which a resource's claims or status have changed.
	OnChange func(grafana types.NamespacedName)

	// lastChanges maps each Grafana's name to when a claim on it was last added or began to be removed.
	lastChanges sync.Map
	// counts maps each Grafana's name to its latest count.
	counts   sync.Map
	counting singleflight.Group
}

// count is the part of an inventory that a resource needs to decide on its own removal.
type count struct {
	takenAt time.Time
	pending map[removal.Object]removal.Pending
	batch   removal.Batch
}

// Observe must be called for every change to a resource's claims or status.instances.
func (r *Removals) Observe(c kube.Change) {
	var before, after []ownership.Claim
	if c.Before != nil {
		before = ownership.ClaimsOf(c.Before.(api.Resource))
	}
	if c.After != nil {
		after = ownership.ClaimsOf(c.After.(api.Resource))
	}
	for _, claim := range after {
		if !slices.ContainsFunc(before, func(was ownership.Claim) bool {
			return was.Target == claim.Target && (was.RemovingSince == nil) == (claim.RemovingSince == nil)
		}) {
			r.lastChanges.Store(claim.Grafana, time.Now())
		}
	}
	for _, claim := range slices.Concat(before, after) {
		r.OnChange(kube.ParseName(claim.Grafana))
	}
}

// LastChange returns when a claim on a Grafana was last added or began to be removed.
func (r *Removals) LastChange(grafana string) time.Time {
	known, _ := r.lastChanges.Load(grafana)
	at, _ := known.(time.Time)
	return at
}

// Forget drops what is known about a Grafana that is gone.
func (r *Removals) Forget(grafana string) {
	r.lastChanges.Delete(grafana)
	r.counts.Delete(grafana)
}

// Cause says why one of a resource's claims is being removed, supposing that Hashboard is not being uninstalled.
func (r *Removals) Cause(ctx context.Context, resource api.Resource, claims []ownership.Claim, removed ownership.Claim) (removal.Cause, error) {
	switch _, _, isMember := members.SetOf(resource); {
	case kube.Terminating(resource) && isMember:
		return r.Sets.CauseOfDeletion(ctx, resource)
	case kube.Terminating(resource) && kube.OutlivesDeletion(resource) && !r.Cluster.NamespaceIsTerminating(ctx, resource.GetNamespace()):
		return removal.OnlyMirrorDeleted, nil
	case kube.Terminating(resource):
		return removal.ResourceDeleted, nil
	case removed.Reverted:
		return removal.UIDChangedBack, nil
	case slices.ContainsFunc(claims, func(c ownership.Claim) bool { return c.Grafana == removed.Grafana && c.RemovingSince == nil }):
		return removal.UIDChanged, nil
	}
	return removal.InstanceUnmatched, nil
}

// Guarded reports whether removalGuard is set on a Grafana resource, or on another that leads to the same server.
func (r *Removals) Guarded(ctx context.Context, g *api.Grafana) bool {
	grafanas, _ := r.Cluster.Grafanas(ctx) // g has just come from the same cache
	return g.Spec.RemovalGuard || slices.ContainsFunc(grafanas, func(other api.Grafana) bool {
		return other.Spec.RemovalGuard && r.Pool.SameServer(nameOf(g), nameOf(&other))
	})
}

// Batch returns the removals that are pending together with that of one object, which
// began at since. It is zero if this removal loses nothing, as in a hand-over.
func (r *Removals) Batch(ctx context.Context, g *api.Grafana, object removal.Object, since, now time.Time) (removal.Batch, error) {
	// A claim's time is rounded down, so the claim may have been stored up to a second later.
	changedAt := slices.MaxFunc([]time.Time{r.LastChange(nameOf(g)), since.Add(time.Second)}, time.Time.Compare)
	settledAt := changedAt.Add(r.ApplyGap)
	settled := !now.Before(settledAt)

	known, _ := r.counts.Load(nameOf(g))
	latest, _ := known.(count)
	// A count from before the last change may lack this removal. That is good enough until the apply is finished, as only the total matters then.
	if now.Sub(latest.takenAt) > CountMaxAge || settled && latest.takenAt.Before(changedAt) {
		fresh, err, _ := r.counting.Do(nameOf(g), func() (any, error) {
			takenAt := time.Now()
			inventory, err := r.Inventory(ctx, g)
			return count{takenAt, inventory.Pending, removal.ReadMass(g.Status.MassRemoval).Batch(inventory)}, err
		})
		if err != nil {
			return removal.Batch{}, err
		}
		latest = fresh.(count)
		r.counts.Store(nameOf(g), latest)
	}
	if _, isPending := latest.pending[object]; !isPending && settled {
		return removal.Batch{}, nil
	}
	latest.batch.SettledAt = settledAt
	return latest.batch, nil
}

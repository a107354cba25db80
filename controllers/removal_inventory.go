package controllers

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// inventoryAge is how long a count of pending removals is used. Taking one reads every resource.
const inventoryAge = time.Second

// pendingRemovals is what a resource needs of an inventory to decide on its own removal.
type pendingRemovals struct {
	takenAt time.Time
	pending map[removal.Object]removal.Pending
	batch   removal.Batch
}

// batchOf returns the removals that are pending along with this one. It is zero if this one loses nothing.
func (r *removalReconciler) batchOf(ctx context.Context, g *api.Grafana, object removal.Object, since, now time.Time) (removal.Batch, error) {
	name := client.ObjectKeyFromObject(g)
	// A claim's time is rounded down, so it may have been stored up to a second later.
	changedAt := slices.MaxFunc([]time.Time{r.lastChange(name), since.Add(time.Second)}, time.Time.Compare)
	settledAt := changedAt.Add(r.applyGap())

	known, _ := r.counts.Load(name)
	count, _ := known.(pendingRemovals)
	settled := !now.Before(settledAt)
	// An older count may lack this removal. Before the apply has settled, only its total matters.
	if now.Sub(count.takenAt) > inventoryAge || settled && count.takenAt.Before(changedAt) {
		fresh, err, _ := r.counting.Do(name.String(), func() (any, error) {
			takenAt := time.Now()
			inventory, err := r.inventoryOf(ctx, g)
			return pendingRemovals{takenAt, inventory.Pending, removal.ReadMass(g.Status.MassRemoval).Batch(inventory)}, err
		})
		if err != nil {
			return removal.Batch{}, err
		}
		count = fresh.(pendingRemovals)
		r.counts.Store(name, count)
	}
	if _, isPending := count.pending[object]; !isPending && settled {
		return removal.Batch{}, nil
	}
	count.batch.SettledAt = settledAt
	return count.batch, nil
}

// guarded reports whether removalGuard is set on a Grafana resource, or on another that leads to the same server.
func (o *operator) guarded(ctx context.Context, g *api.Grafana) bool {
	var list api.GrafanaList
	_ = o.cache.List(ctx, &list, client.UnsafeDisableDeepCopy) // g has just come from there
	return g.Spec.RemovalGuard || slices.ContainsFunc(list.Items, func(other api.Grafana) bool {
		return other.Spec.RemovalGuard && o.sameServer(client.ObjectKeyFromObject(g).String(), client.ObjectKeyFromObject(&other).String())
	})
}

// inventoryOf reads what the resources of every shard have in a Grafana.
func (r *removalReconciler) inventoryOf(ctx context.Context, g *api.Grafana) (removal.Inventory, error) {
	inventory := removal.Inventory{Wanted: sets.New[removal.Object](), Pending: map[removal.Object]removal.Pending{}}
	guarded := r.guarded(ctx, g)
	for _, kind := range r.resources {
		if err := kind.addToInventory(ctx, g, guarded, &inventory); err != nil {
			return inventory, err
		}
	}
	// Another resource has adopted these, though their last holder's status doesn't show it yet.
	maps.DeleteFunc(inventory.Pending, func(object removal.Object, _ removal.Pending) bool { return inventory.Wanted.Has(object) })
	return inventory, nil
}

func (r *resourceReconciler) addToInventory(ctx context.Context, g *api.Grafana, guarded bool, inventory *removal.Inventory) error {
	grafana := client.ObjectKeyFromObject(g).String()
	for _, resource := range r.list(ctx, client.MatchingFields{byGrafana: grafana}) {
		claims, created, counts := ownership.ClaimsOf(resource), resource.GetCreationTimestamp().Time, false
		for _, claim := range claims {
			object, record := removal.Object{Kind: r.kind.Name, UID: claim.UID}, recordAt(resource, claim.Target)
			switch {
			case claim.Grafana != grafana:
			case claim.Leaving == nil:
				if record.Held() {
					inventory.Wanted.Insert(object)
					counts = true
				}
			// A status can be lost in a restore, and the mark in Grafana would still allow the removal.
			case record.Held(), !isSomeoneElses(record) && r.mayWriteTo(ctx, resource.GetNamespace(), g):
				cause, err := r.causeOf(ctx, resource, claims, claim)
				if err != nil {
					return err
				}
				deletes := resource.GetSyncSpec().DeletionPolicy != api.DeletionOrphan && !r.hasSuccessor(ctx, resource, claim.Target)
				if counts = true; deletes && cause.MayBeHeld(guarded) {
					inventory.Pending[object] = removal.Pending{Cause: cause, Since: claim.Leaving.Time, ResourceCreated: created, ResourceDeleted: terminating(resource)}
				}
			}
		}
		if counts {
			inventory.Resources = append(inventory.Resources, created)
		}
	}
	return nil
}

// isSomeoneElses reports that the last visit found an object that the resource has no right to remove.
func isSomeoneElses(record api.InstanceStatus) bool {
	return slices.Contains([]string{
		api.ReasonNotOwned, api.ReasonOtherOwner, api.ReasonUIDConflict, api.ReasonProvisioned, api.ReasonStandby, api.ReasonBorrowed,
	}, record.Reason)
}

// hasSuccessor reports whether an object would be handed over with no loss to its namespace: to a
// resource there, or to one that declares the same content.
func (r *resourceReconciler) hasSuccessor(ctx context.Context, holder api.Resource, place ownership.Target) bool {
	return slices.ContainsFunc(r.lookUp(ctx, byClaim, place.UID), func(other api.Resource) bool {
		return slices.ContainsFunc(ownership.ClaimsOf(other), func(claim ownership.Claim) bool {
			related := other.GetNamespace() == holder.GetNamespace() || recordAt(other, claim.Target).Reason == api.ReasonStandby
			return related && claim.UID == place.UID && claim.Leaving == nil && r.sameServer(claim.Grafana, place.Grafana)
		})
	})
}

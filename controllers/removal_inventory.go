package controllers

import (
	"context"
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

// inventoryOf reads what the resources of every shard hold in a Grafana.
func (r *removalReconciler) inventoryOf(ctx context.Context, g *api.Grafana) (removal.Inventory, error) {
	inventory := removal.Inventory{Wanted: sets.New[removal.Object](), Pending: map[removal.Object]removal.Pending{}}
	for _, kind := range r.resources {
		if err := kind.addToInventory(ctx, g, &inventory); err != nil {
			return inventory, err
		}
	}
	return inventory, nil
}

func (r *resourceReconciler) addToInventory(ctx context.Context, g *api.Grafana, inventory *removal.Inventory) error {
	grafana := client.ObjectKeyFromObject(g).String()
	for _, resource := range r.list(ctx) {
		claims, holds := ownership.ClaimsOf(resource), false
		for _, claim := range claims {
			if claim.Grafana != grafana || !recordAt(resource, claim.Place).Held() {
				continue
			}
			object := removal.Object{Kind: r.kind.Name, UID: claim.UID}
			if holds = true; claim.Leaving == nil {
				inventory.Wanted.Insert(object)
				continue
			}
			cause, err := r.causeOf(ctx, resource, claims, claim)
			if err != nil {
				return err
			}
			deletes := resource.GetSyncSpec().DeletionPolicy != api.DeletionOrphan && !r.hasSuccessor(ctx, resource, claim.Place)
			if deletes && cause.MayBeHeld(g.Spec.RemovalGuard) {
				inventory.Pending[object] = removal.Pending{Cause: cause, Since: claim.Leaving.Time, ResourceDeleted: terminating(resource)}
			}
		}
		if holds {
			inventory.Holders++
		}
	}
	return nil
}

// hasSuccessor reports whether an object would be handed over with no loss to its namespace: to another
// resource there, or to one that declares the same content.
func (r *resourceReconciler) hasSuccessor(ctx context.Context, holder api.Resource, place ownership.Place) bool {
	return slices.ContainsFunc(r.lookUp(ctx, byClaim, place.UID), func(other api.Resource) bool {
		related := other.GetNamespace() == holder.GetNamespace() || recordAt(other, place).Reason == api.ReasonStandby
		return related && slices.Contains(ownership.ClaimsOf(other), ownership.Claim{Place: place})
	})
}

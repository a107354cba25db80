package claims

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// Inventory lists what the resources of every kind and shard have in a Grafana, and what they are about to remove.
func (r *Removals) Inventory(ctx context.Context, g *api.Grafana) (removal.Inventory, error) {
	inventory := removal.Inventory{Wanted: sets.New[removal.Object](), Pending: map[removal.Object]removal.Pending{}}
	guarded := r.Guarded(ctx, g)
	for _, kind := range r.Kinds {
		for _, resource := range kind.ClaimingOn(ctx, nameOf(g)) {
			if err := r.addResource(ctx, &inventory, g, guarded, kind, resource); err != nil {
				return inventory, err
			}
		}
	}
	// An object that is both wanted and pending has been taken over, and its last holder's status doesn't show that yet.
	maps.DeleteFunc(inventory.Pending, func(object removal.Object, _ removal.Pending) bool { return inventory.Wanted.Has(object) })
	return inventory, nil
}

func (r *Removals) addResource(ctx context.Context, inventory *removal.Inventory, g *api.Grafana, guarded bool, kind index.Kind, resource api.Resource) error {
	claims, created, hasObject := ownership.ClaimsOf(resource), resource.GetCreationTimestamp().Time, false
	for _, claim := range claims {
		object, record := removal.Object{Kind: kind.Name, UID: claim.UID}, ownership.RecordOf(resource, claim.Target)
		switch {
		case claim.Grafana != nameOf(g):
		case claim.RemovingSince == nil:
			if record.Held() {
				inventory.Wanted.Insert(object)
				hasObject = true
			}
		// A resource whose status was lost in a restore counts too, because the mark in Grafana would still allow the removal.
		case record.Held(), !ownership.IsSomeoneElses(record) && r.Cluster.Admits(ctx, g, resource.GetNamespace()):
			cause, err := r.Cause(ctx, resource, claims, claim)
			if err != nil {
				return err
			}
			deletes := resource.GetSyncSpec().DeletionPolicy != api.DeletionOrphan && !r.hasSuccessor(ctx, kind, resource, claim.Target)
			if hasObject = true; deletes && cause.MayBeHeld(guarded) {
				inventory.Pending[object] = removal.Pending{Cause: cause, Since: claim.RemovingSince.Time, ResourceCreated: created, ResourceDeleted: kube.Terminating(resource)}
			}
		}
	}
	if hasObject {
		inventory.Resources = append(inventory.Resources, created)
	}
	return nil
}

// hasSuccessor reports whether an object would be handed over with no loss to its namespace:
// to a resource in that namespace, or to one that declares the same content.
func (r *Removals) hasSuccessor(ctx context.Context, kind index.Kind, holder api.Resource, target ownership.Target) bool {
	return slices.ContainsFunc(kind.WithUID(ctx, target.UID), func(other api.Resource) bool {
		return slices.ContainsFunc(ownership.ClaimsOf(other), func(claim ownership.Claim) bool {
			related := other.GetNamespace() == holder.GetNamespace() || ownership.RecordOf(other, claim.Target).Reason == api.ReasonStandby
			return related && claim.UID == target.UID && claim.RemovingSince == nil && r.Pool.SameServer(claim.Grafana, target.Grafana)
		})
	})
}

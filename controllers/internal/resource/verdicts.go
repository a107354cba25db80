package resource

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/members"
)

// verdictChanged has the resources that compete for a uid synced again, because the verdicts on them decide which one holds it.
func (r *Reconciler) verdictChanged(ctx context.Context, id applier.ID) {
	if !r.enqueuer.Started() {
		return
	}
	for _, resource := range r.judgedBy(ctx, id) {
		if rivals := r.Kind.WithUID(ctx, index.UIDs(resource)...); len(rivals) > 1 {
			for _, rival := range rivals {
				r.Recheck(client.ObjectKeyFromObject(rival))
			}
		}
	}
}

// judgedBy returns the resources on which the verdict on an object may bear. claims.Peers.Verdicts is its inverse.
func (r *Reconciler) judgedBy(ctx context.Context, id applier.ID) (resources []api.Resource) {
	name := types.NamespacedName{Namespace: id.Namespace, Name: id.Name}
	switch setKind, isSet := members.KindNamed(id.Kind); {
	case id.Kind == r.Kind.Name:
		if resource := r.Kind.New(); r.Cluster.Cache.Get(ctx, name, resource, client.UnsafeDisableDeepCopy) == nil {
			return []api.Resource{resource}
		}
	case isSet && slices.Contains(setKind.MemberKinds, r.Kind.Name):
		return r.membersOf(ctx, name)
	default:
		if object := r.Sources.Catalog.Get(id.Kind, id.Namespace, id.Name); object != nil {
			return r.Kind.UsingSource(ctx, *object)
		}
	}
	return nil
}

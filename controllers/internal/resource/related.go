package resource

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
)

// The functions in this file pass a change of one resource on to the others that it concerns. provides has that resource's keys.

// recheckRelated has those resources synced again that want the same uid as this one, that need it, or that are inside it.
func (r *Reconciler) recheckRelated(ctx context.Context, resource api.Resource, provides []string) {
	r.recheckOthers(resource, r.Kind, r.Kind.WithUID(ctx, index.UIDs(resource)...))
	if len(provides) == 0 {
		return
	}
	for _, kind := range r.Kinds {
		r.recheckOthers(resource, kind, r.sharingGrafana(resource, kind.Needing(ctx, provides)))
		// Once a folder has another title, the objects in it may no longer belong there by their path.
		for _, record := range resource.GetSyncStatus().Instances {
			r.recheckOthers(resource, kind, kind.InFolder(ctx, record.Name, record.UID))
		}
	}
}

// recheckUsers has those resources synced again that are made from this one.
func (r *Reconciler) recheckUsers(ctx context.Context, resource api.Resource, provides []string) {
	for _, kind := range r.Kinds {
		r.recheckOthers(resource, kind, r.sharingGrafana(resource, kind.Using(ctx, provides)))
	}
}

// enqueueParts has a resource's parts reconciled. rewritten means that it has written other content, which may lack some of them.
func (r *Reconciler) enqueueParts(ctx context.Context, provides []string, rewritten bool) {
	for _, kind := range r.Kinds {
		for _, part := range kind.PartsOf(ctx, provides) {
			if rewritten || readyReasonOf(part) != api.ReasonSynced {
				r.RecheckAnyKind(keyOf(kind, part))
			} else {
				r.EnqueueAnyKind(keyOf(kind, part)) // it has only to see whether a parent still selects it, which costs Grafana no request
			}
		}
	}
}

func (r *Reconciler) recheckOthers(changed api.Resource, kind index.Kind, others []api.Resource) {
	for _, other := range others {
		if other.GetUID() != changed.GetUID() {
			r.RecheckAnyKind(keyOf(kind, other))
		}
	}
}

func keyOf(kind index.Kind, resource api.Resource) instance.Key {
	return instance.Key{Kind: kind.Name, Resource: client.ObjectKeyFromObject(resource)}
}

// sharingGrafana returns the users that have a claim on the same server as the provider. It also returns
// those with no claims, such as a folder in a cycle, which is waiting for another folder to be edited.
func (r *Reconciler) sharingGrafana(provider api.Resource, users []api.Resource) []api.Resource {
	return slices.DeleteFunc(users, func(user api.Resource) bool {
		provided, used := ownership.ClaimsOf(provider), ownership.ClaimsOf(user)
		return len(used) > 0 && !slices.ContainsFunc(provided, func(a ownership.Claim) bool {
			return slices.ContainsFunc(used, func(b ownership.Claim) bool { return r.Pool.SameServer(a.Grafana, b.Grafana) })
		})
	})
}

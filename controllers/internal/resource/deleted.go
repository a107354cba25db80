package resource

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/ownership"
)

// The API server can accept our finalizer and still carry out a delete that had already begun, while the
// first save is under way. The reconciler then goes on with a copy that looks as if the deletion had waited.

// keepDeletedCopy stores a terminating copy of a resource that was deleted despite our finalizer.
func (r *Reconciler) keepDeletedCopy(c kube.Change) {
	if c.DeletedDespiteFinalizer() {
		resource := c.Before.DeepCopyObject().(api.Resource)
		resource.SetDeletionTimestamp(new(metav1.Now().Rfc3339Copy()))
		r.deleted.Store(c.Name(), resource)
	}
}

// get returns the resource to reconcile under a name, or nil if there is nothing to do. It also returns the deleted
// copy of that name, if there is one. The copy is reconciled itself unless a new resource can take its claims over.
func (r *Reconciler) get(ctx context.Context, name types.NamespacedName) (resource, deleted api.Resource, err error) {
	known, _ := r.deleted.Load(name)
	deleted, _ = known.(api.Resource)
	resource = r.Kind.New()
	switch err := r.Cluster.Cache.Get(ctx, name, resource); {
	case client.IgnoreNotFound(err) != nil:
		return nil, nil, err
	case err == nil && (!kube.Terminating(resource) || controllerutil.ContainsFinalizer(resource, api.Finalizer)):
		return resource, deleted, nil
	case deleted != nil:
		return deleted.DeepCopyObject().(api.Resource), deleted, nil
	}
	return nil, nil, nil
}

// isDeletedCopy reports that the resource no longer exists, so nothing can be written to it.
func (s *scope) isDeletedCopy() bool {
	return s.deleted != nil && s.deleted.GetUID() == s.resource.GetUID()
}

// storedClaims returns a resource's claims, and those of the deleted copy of its name, which may be nil.
func storedClaims(resource, deleted api.Resource) []ownership.Claim {
	claims := ownership.ClaimsOf(resource)
	if deleted != nil {
		for _, claim := range ownership.ClaimsOf(deleted) {
			if !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return c.Target == claim.Target }) {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

// updateDeletedCopy is called once the claims are stored. It drops the copy if a new resource
// has taken its claims over, or if none is left. Otherwise the copy stores them, in place of the API server.
func (r *Reconciler) updateDeletedCopy(s *scope, claims []ownership.Claim) error {
	switch {
	case s.deleted == nil:
	case !s.isDeletedCopy() || len(claims) == 0:
		r.deleted.CompareAndDelete(s.name, s.deleted)
		s.next.NoLaterThan(s.now)
	default:
		encoded, err := ownership.Encode(s.resource, claims)
		if err != nil {
			return err
		}
		s.resource.SetAnnotations(map[string]string{api.ClaimsAnnotation: encoded})
		r.deleted.CompareAndSwap(s.name, s.deleted, s.resource)
	}
	return nil
}

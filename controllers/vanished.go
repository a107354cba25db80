package controllers

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
)

// The API server looks for finalizers once, as a delete begins. If ours is added in the next
// few milliseconds, the resource is deleted all the same, and its first save may be under way.
// The loop then goes on with a copy that looks as if the deletion had waited.

// vanished reports that a resource was deleted outright although it had our finalizer.
// That is not so if a person removed the finalizer, which still leaves its objects alone.
func (c change) vanished() bool {
	return c.after == nil && !c.missed && !terminating(c.before) && controllerutil.ContainsFinalizer(c.before, api.Finalizer)
}

// noteVanished lets the members, which the garbage collector deletes next, know that their set was deleted.
func (r *setReconciler) noteVanished(_ context.Context, c change, _ requestQueue) {
	if c.vanished() {
		r.vanished.Store(c.before.GetUID(), true)
	}
}

func (r *resourceReconciler) noteVanished(c change) {
	if c.vanished() {
		resource := c.before.DeepCopyObject().(api.Resource)
		resource.SetDeletionTimestamp(new(metav1.Now().Rfc3339Copy()))
		r.vanished.Store(c.name(), resource)
	}
}

// current returns the resource to reconcile under a name. That is a vanished one only
// if there is no new one of its name to take its claims over.
func (r *resourceReconciler) current(ctx context.Context, name types.NamespacedName) (resource, vanished api.Resource, err error) {
	known, _ := r.vanished.Load(name)
	vanished, _ = known.(api.Resource)
	resource = r.kind.New()
	err = r.cache.Get(ctx, name, resource)
	if vanished != nil && (apierrors.IsNotFound(err) || terminating(resource) && !controllerutil.ContainsFinalizer(resource, api.Finalizer)) {
		resource, err = vanished.DeepCopyObject().(api.Resource), nil
	}
	return resource, vanished, err
}

// hasVanished reports that the pass works on a copy, which can't be written to.
func (p *pass) hasVanished() bool {
	return p.vanishedCopy != nil && p.vanishedCopy.GetUID() == p.resource.GetUID()
}

// storedClaims returns the resource's claims, and those of a vanished resource of its name.
func (p *pass) storedClaims() []ownership.Claim {
	claims := ownership.ClaimsOf(p.resource)
	if p.vanishedCopy != nil {
		for _, claim := range ownership.ClaimsOf(p.vanishedCopy) {
			if !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return c.Target == claim.Target }) {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

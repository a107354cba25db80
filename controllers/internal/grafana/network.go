package grafana

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/workload"
)

// reconcileOptional is applyOrDelete for a kind that the cluster may lack. unsupported is the message for that case.
func (r *Reconciler) reconcileOptional(ctx context.Context, s *scope, id objectID, want *unstructured.Unstructured, unsupported string) error {
	if want == nil && s.state.unused[id] {
		return nil
	}
	err := r.applyOrDelete(ctx, s, id, want)
	// An apply answers Not Found if the CRD has been removed since it was discovered.
	missing := meta.IsNoMatchError(err) || apierrors.IsNotFound(err)
	switch {
	case missing && want != nil:
		err = fault.New(api.ReasonUnsupported, "%s", unsupported)
	// A role that doesn't cover the kind is no problem for a Grafana that has no such object.
	case missing, want == nil && apierrors.IsForbidden(err) && s.live.applied[id] == nil:
		err = nil
	}
	s.state.unused[id] = want == nil && err == nil
	return err
}

// ensureAlertingService creates the headless Service, or adopts one that has been handed over. It never changes or deletes
// one after that, because users declare a Service of this name themselves, and may apply it over the operator's.
// othersService means that someone else's is in use.
func (r *Reconciler) ensureAlertingService(ctx context.Context, s *scope, want *unstructured.Unstructured) (othersService bool, err error) {
	if want == nil {
		return false, nil
	}
	switch live, err := r.readUnstructured(ctx, s, idOf(want)); {
	case err != nil:
		return false, err
	case live == nil, !workload.OwnedBy(s.grafana, live) && workload.CheckOwned(s.grafana, serviceKind.Kind, live) == nil:
		return false, r.apply(ctx, s, want)
	default:
		return !workload.OwnedBy(s.grafana, live), nil
	}
}

// publicObjects returns the objects that may give the address for client.preferIngress, the preferred one first.
func publicObjects(g *api.Grafana) (ids []objectID) {
	names := workload.NamesOf(g)
	add := func(override *api.Override, kind schema.GroupVersionKind, name string) {
		if override != nil && g.PrefersIngress() {
			ids = append(ids, objectID{kind, name})
		}
	}
	add(g.Spec.Route, workload.Route, names.Route)
	add(g.Spec.HTTPRoute, workload.HTTPRoute, names.HTTPRoute)
	add(g.Spec.Ingress, ingressKind, names.Ingress)
	return ids
}

// managedURL returns the address of a Grafana whose Service exists. notes says why client.preferIngress has no effect, if so.
func (s *scope) managedURL() (url string, notes []string) {
	if !s.grafana.PrefersIngress() {
		return workload.URL(s.live.service), nil
	}
	var objects []*unstructured.Unstructured
	for _, id := range publicObjects(s.grafana) {
		objects = append(objects, s.live.applied[id])
	}
	url, err := workload.PublicURL(s.grafana, slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return object == nil }))
	if err != nil {
		return workload.URL(s.live.service), []string{"the Service is used despite spec.client.preferIngress: " + err.Error()}
	}
	return url, []string{"it is reached at " + url}
}

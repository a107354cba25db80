package grafana

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/workload"
)

var (
	deploymentKind     = appsv1.SchemeGroupVersion.WithKind("Deployment")
	serviceKind        = corev1.SchemeGroupVersion.WithKind("Service")
	serviceAccountKind = corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	secretKind         = corev1.SchemeGroupVersion.WithKind("Secret")
	pvcKind            = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	ingressKind        = networkingv1.SchemeGroupVersion.WithKind("Ingress")
)

// objectID names an object in the Grafana's namespace.
type objectID struct {
	kind schema.GroupVersionKind
	name string
}

func idOf(object *unstructured.Unstructured) objectID {
	return objectID{object.GroupVersionKind(), object.GetName()}
}

// liveObjects is a managed Grafana's objects as the API server has them. A missing object is nil.
// The cache would not do: it lacks objects without our label, and could be behind our own writes.
type liveObjects struct {
	// applied holds the objects that are written by server-side apply.
	applied     map[objectID]*unstructured.Unstructured
	deployment  *appsv1.Deployment
	service     *corev1.Service
	credentials workload.Credentials
	// pvc is the PVC that the operator makes, whether or not the spec still mounts it.
	pvc *corev1.PersistentVolumeClaim
	// notOurs names an object that the workload needs and that belongs to someone else.
	notOurs error
}

// put adds an object to s.live.
func (s *scope) put(object *unstructured.Unstructured) error {
	l, names := &s.live, workload.NamesOf(s.grafana)
	l.applied[idOf(object)] = object
	switch idOf(object) {
	case objectID{deploymentKind, names.Deployment}:
		l.deployment = &appsv1.Deployment{}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, l.deployment)
	case objectID{serviceKind, names.Service}:
		l.service = &corev1.Service{}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, l.service)
	}
	return nil
}

func (s *scope) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.grafana.Namespace, Name: name}
}

// getOrNil returns nil for an object that doesn't exist.
func getOrNil[T client.Object](ctx context.Context, reader client.Reader, key client.ObjectKey, into T) (none T, err error) {
	if err := reader.Get(ctx, key, into); err != nil {
		return none, client.IgnoreNotFound(err)
	}
	return into, nil
}

// readLiveObjects sets s.live, apart from the optional objects. It reads those only if they may give Grafana's address.
func (r *Reconciler) readLiveObjects(ctx context.Context, s *scope) error {
	live, names, reader := &s.live, workload.NamesOf(s.grafana), r.Cluster.APIReader
	live.applied = map[objectID]*unstructured.Unstructured{}
	for _, required := range []objectID{{deploymentKind, names.Deployment}, {serviceKind, names.Service}, {serviceAccountKind, names.ServiceAccount}, {secretKind, names.INI}} {
		object, err := r.readUnstructured(ctx, s, required)
		if err != nil {
			return err
		}
		if object != nil {
			live.notOurs = cmp.Or(live.notOurs, workload.CheckOwned(s.grafana, required.kind.Kind, object))
		}
	}
	for _, public := range publicObjects(s.grafana) {
		if _, err := r.readUnstructured(ctx, s, public); err != nil && !meta.IsNoMatchError(err) {
			return err
		}
	}
	var wantedErr, appliedErr, pvcErr error
	live.credentials.Wanted, wantedErr = getOrNil(ctx, reader, s.key(names.Credentials), &corev1.Secret{})
	live.credentials.Applied, appliedErr = getOrNil(ctx, reader, s.key(names.Applied), &corev1.Secret{})
	live.pvc, pvcErr = getOrNil(ctx, reader, s.key(names.PVC), &corev1.PersistentVolumeClaim{})
	return cmp.Or(wantedErr, appliedErr, pvcErr)
}

// readUnstructured adds an object to s.live and returns it, or returns nil if the object doesn't exist.
func (r *Reconciler) readUnstructured(ctx context.Context, s *scope, id objectID) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(id.kind)
	object, err := getOrNil(ctx, r.Cluster.APIReader, s.key(id.name), object)
	if object == nil {
		return nil, err
	}
	return object, s.put(object)
}

// apply writes an object if it differs from the live one. The caller has checked that the live one is ours.
func (r *Reconciler) apply(ctx context.Context, s *scope, want *unstructured.Unstructured) error {
	live := s.live.applied[idOf(want)]
	if workload.UpToDate(live, want) {
		return nil
	}
	if live != nil {
		want.SetUID(live.GetUID()) // so that the apply fails if the object has been replaced since that check
	}
	return r.write(s, want.GetKind()+" "+want.GetName(), want, func() error {
		if err := r.Cluster.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(want), client.ForceOwnership); err != nil {
			return err
		}
		return s.put(want)
	})
}

// applyOrDelete applies want, or deletes our object if want is nil.
func (r *Reconciler) applyOrDelete(ctx context.Context, s *scope, id objectID, want *unstructured.Unstructured) error {
	live, err := r.readUnstructured(ctx, s, id)
	switch {
	case err != nil:
		return err
	case want == nil && live != nil && workload.OwnedBy(s.grafana, live):
		return client.IgnoreNotFound(r.Cluster.Client.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}))
	case want == nil:
		return nil
	case live != nil:
		if err := workload.CheckOwned(s.grafana, id.kind.Kind, live); err != nil {
			return err
		}
	}
	return r.apply(ctx, s, want)
}

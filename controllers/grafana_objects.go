package controllers

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/workload"
)

// found is a Grafana's objects as the API server has them; a missing one is nil. The cache
// would not do: it lacks the objects of others, and could be behind our own writes.
type found struct {
	// applied holds, by kind, the objects that are kept by server-side apply.
	applied     map[schema.GroupVersionKind]*unstructured.Unstructured
	deployment  *appsv1.Deployment
	service     *corev1.Service
	credentials workload.Credentials
	// claim is the generated one, mounted or not.
	claim *corev1.PersistentVolumeClaim
	// foreign names an object that the workload needs and someone else holds.
	foreign error
}

func (f *found) put(object *unstructured.Unstructured) error {
	f.applied[object.GroupVersionKind()] = object
	switch object.GroupVersionKind() {
	case deploymentKind:
		f.deployment = &appsv1.Deployment{}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, f.deployment)
	case serviceKind:
		f.service = &corev1.Service{}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, f.service)
	}
	return nil
}

func (p *grafanaPass) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.grafana.Namespace, Name: name}
}

// readLive returns nil for an object that doesn't exist.
func readLive[T client.Object](ctx context.Context, p *grafanaPass, name string, into T) (none T, err error) {
	if err := p.live.Get(ctx, p.key(name), into); err != nil {
		return none, client.IgnoreNotFound(err)
	}
	return into, nil
}

// look fetches an object that is kept by server-side apply.
func (p *grafanaPass) look(ctx context.Context, kind schema.GroupVersionKind, name string) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object, err := readLive(ctx, p, name, object)
	if object == nil {
		return nil, err
	}
	return object, p.found.put(object)
}

func (p *grafanaPass) observe(ctx context.Context) error {
	f, names := &p.found, workload.NamesOf(p.grafana)
	f.applied = map[schema.GroupVersionKind]*unstructured.Unstructured{}
	for _, needed := range []struct {
		kind schema.GroupVersionKind
		name string
	}{{deploymentKind, names.Deployment}, {serviceKind, names.Service}, {serviceAccountKind, names.ServiceAccount}, {secretKind, names.INI}} {
		object, err := p.look(ctx, needed.kind, needed.name)
		if err != nil {
			return err
		}
		if object != nil {
			f.foreign = cmp.Or(f.foreign, workload.CheckOurs(p.grafana, needed.kind.Kind, object))
		}
	}
	var wantedErr, appliedErr, claimErr error
	f.credentials.Wanted, wantedErr = readLive(ctx, p, names.Credentials, &corev1.Secret{})
	f.credentials.Applied, appliedErr = readLive(ctx, p, names.Applied, &corev1.Secret{})
	f.claim, claimErr = readLive(ctx, p, names.Claim, &corev1.PersistentVolumeClaim{})
	return cmp.Or(wantedErr, appliedErr, claimErr)
}

// apply writes an object that has been looked at and found to be ours, if it differs.
func (p *grafanaPass) apply(ctx context.Context, want *unstructured.Unstructured) error {
	live := p.found.applied[want.GroupVersionKind()]
	if workload.UpToDate(live, want) {
		return nil
	}
	if live != nil {
		want.SetUID(live.GetUID()) // so that it fails on an object that has been swapped since
	}
	return p.attempt(want.GetKind()+" "+want.GetName(), want, func() error {
		if err := p.writer.Apply(ctx, client.ApplyConfigurationFromUnstructured(want), client.ForceOwnership); err != nil {
			return err
		}
		return p.found.put(want)
	})
}

// keepOptional applies want, or deletes our object if want is nil.
func (p *grafanaPass) keepOptional(ctx context.Context, kind schema.GroupVersionKind, name string, want *unstructured.Unstructured) error {
	live, err := p.look(ctx, kind, name)
	switch {
	case err != nil:
		return err
	case want == nil && live != nil && workload.OwnedBy(p.grafana, live):
		return client.IgnoreNotFound(p.writer.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}))
	case want == nil:
		return nil
	case live != nil:
		if err := workload.CheckOurs(p.grafana, kind.Kind, live); err != nil {
			return err
		}
	}
	return p.apply(ctx, want)
}

func (p *grafanaPass) keepIngress(ctx context.Context, want *unstructured.Unstructured) error {
	return p.keepOptional(ctx, ingressKind, workload.NamesOf(p.grafana).Ingress, want)
}

func (p *grafanaPass) keepRoute(ctx context.Context, want *unstructured.Unstructured) error {
	if want == nil && p.memory.noRoute {
		return nil
	}
	err := p.keepOptional(ctx, workload.HTTPRoute, workload.NamesOf(p.grafana).HTTPRoute, want)
	// Not found, on an apply, is a CRD that has been removed since it was discovered.
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		if err = nil; want != nil {
			err = fault.New(api.ReasonUnsupported, "spec.httpRoute needs the Gateway API's HTTPRoute CRD, which this cluster lacks")
		}
	}
	p.memory.noRoute = want == nil && err == nil
	return err
}

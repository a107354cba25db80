package mirror

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/workload"
)

// child names an object that grafana-operator makes for a Grafana. Hashboard gives it the same name.
type child struct {
	kind schema.GroupVersionKind
	name string
}

func namesOf(s *scope) workload.Names {
	return workload.NamesOf(&api.Grafana{ObjectMeta: metav1.ObjectMeta{Name: s.Name}})
}

// takeOverGrafana decides who runs a Grafana that is not external. While it is grafana-operator's Deployment,
// the mirror is only a connection to that, so both operators can write to one Grafana during a migration.
func (r *Reconciler) takeOverGrafana(ctx context.Context, s *scope, want wanted) (wanted, error) {
	if external, isExternal := want.spec["external"].(map[string]any); isExternal {
		want.url, _ = external["url"].(string)
		return want, nil
	}
	names := namesOf(s)
	var service corev1.Service
	if err := r.Cluster.APIReader.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: names.Service}, &service); client.IgnoreNotFound(err) != nil {
		return want, err
	}
	want.url = workload.URL(&service)
	if !r.selects(s.original) {
		return r.connect(s, want)
	}

	deployment, err := r.ownedByOriginal(ctx, s, child{appsv1.SchemeGroupVersion.WithKind("Deployment"), names.Deployment})
	if err != nil {
		return want, err
	} else if deployment != nil {
		want.advice = fmt.Sprintf("grafana-operator's Deployment still runs this Grafana, so changes to its workload wait; "+
			"stop grafana-operator, then: kubectl -n %s delete deployment %s --cascade=foreground", s.Namespace, names.Deployment)
		return r.connect(s, want)
	}

	if want, err = r.withoutUnservedRoute(want); err != nil {
		return want, err
	}

	// These are taken over in place, so that Grafana keeps its addresses. A Deployment can't be, as its selector is immutable.
	children := []child{
		{corev1.SchemeGroupVersion.WithKind("Service"), names.Service},
		{corev1.SchemeGroupVersion.WithKind("Service"), names.Alerting},
		{corev1.SchemeGroupVersion.WithKind("ServiceAccount"), names.ServiceAccount},
		{networkingv1.SchemeGroupVersion.WithKind("Ingress"), names.Ingress},
		{workload.HTTPRoute, names.HTTPRoute},
	}
	if want.spec["route"] != nil {
		children = append(children, child{workload.Route, names.Route})
	}
	for _, c := range children {
		object, err := r.ownedByOriginal(ctx, s, c)
		if object != nil {
			err = r.free(ctx, s, object, labels.Set{api.GrafanaLabel: s.Name})
		}
		if err != nil {
			return want, err
		}
	}
	return want, nil
}

// withoutUnservedRoute drops spec.route outside OpenShift, where grafana-operator ignores it. It takes the converted
// spec, because the conversion also derives the pod's security context from that field, and a change to that restarts the pod.
func (r *Reconciler) withoutUnservedRoute(want wanted) (wanted, error) {
	if want.spec["route"] == nil {
		return want, nil
	}
	_, err := r.Cluster.Client.RESTMapper().RESTMapping(workload.Route.GroupKind(), workload.Route.Version)
	if !meta.IsNoMatchError(err) {
		return want, err
	}
	delete(want.spec, "route")
	want.notes = append(want.notes, conversion.Note{Message: "spec.route is not needed: this cluster lacks OpenShift's Route API", Harmless: true})
	return want, nil
}

// keepClientSettings returns the original without the client settings that its mirror lacks, until the original is edited.
// Earlier releases dropped them, and an upgrade must neither change how a Grafana is reached nor restart its pod.
func keepClientSettings(s *scope, previous map[string]any) map[string]any {
	stored := recordOf(s.mirror)
	// The generation is 0 for a Grafana that the flags don't cover.
	if edited := stored.Generation != 0 && stored.Generation != s.original.GetGeneration(); edited || stored.UID != s.original.GetUID() {
		return s.original.Object
	}
	original := s.original.DeepCopy().Object
	for _, field := range []string{"useKubeAuth", "preferIngress"} {
		if has, _, _ := unstructured.NestedBool(previous, "client", field); !has {
			unstructured.RemoveNestedField(original, "spec", "client", field)
		}
	}
	return original
}

// connect makes the mirror an external Grafana. No watch shows when grafana-operator's objects change, so they are polled.
func (r *Reconciler) connect(s *scope, want wanted) (wanted, error) {
	s.next.NoLaterThan(s.now.Add(3 * r.Options.ProbeInterval))
	if want.url = cmp.Or(textAt(s.original, "status", "adminUrl"), want.url); want.url == "" {
		return want, fault.New(api.ReasonProgressing, "grafana-operator has yet to give this Grafana an address")
	}
	want.spec = conversion.Connection(want.spec, s.Name, want.url)
	return want, nil
}

// freeData takes the original off the PVC and the admin Secret as their owner, so that deleting it or its CRD loses no data.
// A running grafana-operator puts the references back at once, so that is reported and not repeated.
func (r *Reconciler) freeData(ctx context.Context, s *scope) error {
	names := namesOf(s)
	for _, c := range []child{
		{corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), names.PVC},
		{corev1.SchemeGroupVersion.WithKind("Secret"), names.Credentials},
	} {
		object, err := r.ownedByOriginal(ctx, s, c)
		if object != nil && s.state.dataFreed == s.original.GetUID() {
			r.warnOnce(s, reasonBothOperators,
				"grafana-operator still runs this Grafana, so deleting it deletes its PVC and admin Secret; stop grafana-operator, then restart Hashboard")
		} else if object != nil {
			err = r.free(ctx, s, object, nil)
		}
		if err != nil {
			return err
		}
	}
	s.state.dataFreed = s.original.GetUID()
	return nil
}

// ownedByOriginal returns an object's metadata, or nil if it is absent or not the original's.
func (r *Reconciler) ownedByOriginal(ctx context.Context, s *scope, c child) (*metav1.PartialObjectMetadata, error) {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(c.kind)
	switch err := r.Cluster.APIReader.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: c.name}, object); {
	case isAbsent(err):
		return nil, nil
	case err != nil || !slices.ContainsFunc(object.OwnerReferences, refersTo(s.original)):
		return nil, err
	}
	object.SetGroupVersionKind(c.kind)
	return object, nil
}

// free removes the original's owner reference from an object along with its tracking labels, and adds labels.
func (r *Reconciler) free(ctx context.Context, s *scope, object *metav1.PartialObjectMetadata, added labels.Set) error {
	patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
	object.OwnerReferences = slices.DeleteFunc(object.OwnerReferences, refersTo(s.original))
	object.Labels = labels.Merge(object.Labels, added)
	kube.RemoveTrackingLabels(object)
	return r.Cluster.Client.Patch(ctx, object, patch)
}

func refersTo(original *unstructured.Unstructured) func(metav1.OwnerReference) bool {
	return func(owner metav1.OwnerReference) bool { return owner.UID == original.GetUID() }
}

package controllers

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

var (
	deploymentKind     = appsv1.SchemeGroupVersion.WithKind("Deployment")
	serviceKind        = corev1.SchemeGroupVersion.WithKind("Service")
	serviceAccountKind = corev1.SchemeGroupVersion.WithKind("ServiceAccount")
	secretKind         = corev1.SchemeGroupVersion.WithKind("Secret")
	claimKind          = corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")
	ingressKind        = networkingv1.SchemeGroupVersion.WithKind("Ingress")

	// workloadKinds are watched by metadata, only to wake a Grafana. HTTPRoutes may not exist, so they are polled.
	workloadKinds = []schema.GroupVersionKind{deploymentKind, serviceKind, serviceAccountKind, claimKind, ingressKind}
)

func metadataOfKind(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}

// onlyOurWorkloads keeps the cluster's other Deployments, Services and claims out of the cache.
func onlyOurWorkloads() map[client.Object]cache.ByObject {
	labelled, _ := labels.NewRequirement(api.GrafanaLabel, selection.Exists, nil) // the key is valid
	limits := map[client.Object]cache.ByObject{}
	for _, kind := range workloadKinds {
		limits[metadataOfKind(kind)] = cache.ByObject{Label: labels.NewSelector().Add(*labelled)}
	}
	return limits
}

func (r *grafanaReconciler) register(ctx context.Context, manager ctrl.Manager) error {
	if _, err := r.cache.GetInformer(ctx, &api.Grafana{}); err != nil {
		return err
	}
	b := ctrl.NewControllerManagedBy(manager).
		// Status changes count too: a pass on a cached copy from before our last write may have seen nothing to do.
		For(&api.Grafana{}, builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})).
		WatchesRawSource(r.source(r.sourcesReady)).
		Watches(&api.Grafana{}, r.onChange(r.neighbourChanged)).
		WithOptions(r.controllerOptions(r.pollInterval()))
	for _, kind := range workloadKinds {
		b = b.Watches(metadataOfKind(kind), r.onChange(r.workloadChanged))
	}
	for _, resources := range r.pluginUsers() {
		b = b.Watches(resources.kind.New(), r.onChange(r.pluginUserChanged))
	}
	if len(r.Namespaces) == 0 {
		b = b.Watches(metadataOf("Namespace"), r.onChange(r.namespaceChanged))
	}
	return b.Complete(r)
}

// onChange skips the first listing, as the controller starts with every Grafana in its queue.
func (r *grafanaReconciler) onChange(react func(context.Context, change)) changeHandler {
	return func(ctx context.Context, c change, queue requestQueue) {
		if r.connect(queue); !c.initial {
			react(ctx, c)
		}
	}
}

// wakeWhere wakes the Grafanas of a namespace, or of all for "", that something concerns.
func (r *grafanaReconciler) wakeWhere(ctx context.Context, namespace string, concerns func(*api.Grafana) bool) {
	var list api.GrafanaList
	if !r.connected() || r.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) != nil {
		return
	}
	for i := range list.Items {
		if concerns(&list.Items[i]) {
			r.ring(client.ObjectKeyFromObject(&list.Items[i]), priorityEdit)
		}
	}
}

func (r *grafanaReconciler) wakeReaders(ctx context.Context, namespace string, matches func(source.Ref) bool) {
	r.wakeWhere(ctx, namespace, func(g *api.Grafana) bool {
		refs := slices.Concat(instance.SecretRefs(g), workload.LayerRefs(g))
		if names := workload.NamesOf(g); g.Managed() {
			for _, name := range []string{names.INI, names.Credentials, names.Applied} {
				refs = append(refs, source.Naming("", source.Secret, namespace, name, ""))
			}
			for _, ref := range workload.PodRefs(g) {
				refs = append(refs, source.Naming("", ref.Kind, namespace, ref.Name, ""))
			}
		}
		return slices.ContainsFunc(refs, matches)
	})
}

func (r *grafanaReconciler) workloadChanged(_ context.Context, c change) {
	for _, object := range c.states() {
		r.ring(client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[api.GrafanaLabel]}, priorityNew)
	}
}

// neighbourChanged is for the claim that a Grafana leaves behind, which its successor reports.
func (r *grafanaReconciler) neighbourChanged(ctx context.Context, c change) {
	if c.differs(generation) {
		r.wakeWhere(ctx, c.name().Namespace, workload.GeneratesClaim)
	}
}

func (r *grafanaReconciler) pluginUserChanged(ctx context.Context, c change) {
	for _, state := range c.states() {
		if c.differs(generation) && len(state.(api.PluginUser).GetPlugins()) > 0 {
			r.wakeWhere(ctx, "", func(g *api.Grafana) bool { return g.Managed() && r.mayGoTo(ctx, state.(api.Resource), g) })
		}
	}
}

// namespaceChanged is for the plugins of a namespace that is now admitted, or no longer is.
func (r *grafanaReconciler) namespaceChanged(ctx context.Context, c change) {
	if c.differs(labelsOf) {
		r.wakeWhere(ctx, "", func(g *api.Grafana) bool { return g.Managed() && g.Spec.AllowedNamespaces != nil })
	}
}

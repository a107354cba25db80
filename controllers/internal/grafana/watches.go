package grafana

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// workloadKinds are watched by metadata, only to enqueue their Grafana. HTTPRoutes and Routes are polled, since the cluster may lack them.
var workloadKinds = []schema.GroupVersionKind{deploymentKind, serviceKind, serviceAccountKind, pvcKind, ingressKind}

func metadataOf(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}

// CacheLimits keeps the cluster's other Deployments, Services and PVCs out of the cache.
func CacheLimits() map[client.Object]cache.ByObject {
	labelled, _ := labels.NewRequirement(api.GrafanaLabel, selection.Exists, nil) // the key is valid
	limits := map[client.Object]cache.ByObject{}
	for _, kind := range workloadKinds {
		limits[metadataOf(kind)] = cache.ByObject{Label: labels.NewSelector().Add(*labelled)}
	}
	return limits
}

// SetupWithManager adds the controller and its watches.
func (r *Reconciler) SetupWithManager(_ context.Context, manager ctrl.Manager) error {
	r.Sources.Subscribe(r.sourceChanged)
	b := ctrl.NewControllerManagedBy(manager).
		// Status changes count too: a reconcile of a cached copy from before our last write may have seen nothing to do.
		For(&api.Grafana{}, builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})).
		WatchesRawSource(r.enqueuer.Source(r.Sources)).
		Watches(&api.Grafana{}, r.onChange(r.otherGrafanaChanged)).
		WithOptions(kube.ControllerOptions[ctrl.Request](r.Options.Workers, r.pollInterval()))
	for _, kind := range workloadKinds {
		b = b.Watches(metadataOf(kind), r.onChange(r.workloadChanged))
	}
	for _, kind := range r.kindsWithPlugins() {
		b = b.Watches(kind.New(), r.onChange(r.pluginUserChanged))
	}
	if r.Cluster.WatchesNamespaces() {
		b = b.Watches(kube.Metadata("Namespace"), r.onChange(r.namespaceChanged))
	}
	return b.Complete(kube.QuietOnStop(r))
}

// HealthChanged enqueues a Grafana whose health check, or home dashboard, has a new result.
func (r *Reconciler) HealthChanged(name types.NamespacedName) {
	r.enqueuer.Enqueue(name, kube.PriorityNew)
}

// onChange skips the first list of a watch, as the controller starts with every Grafana in its queue.
func (r *Reconciler) onChange(handle func(context.Context, kube.Change)) handler.EventHandler {
	return r.enqueuer.Handler(func(ctx context.Context, change kube.Change) {
		if !change.Initial {
			handle(ctx, change)
		}
	})
}

// enqueueMatching enqueues the Grafanas that match, from one namespace or from metav1.NamespaceAll.
func (r *Reconciler) enqueueMatching(ctx context.Context, namespace string, matches func(*api.Grafana) bool) {
	if !r.enqueuer.Started() {
		return
	}
	grafanas, _ := r.Cluster.Grafanas(ctx, client.InNamespace(namespace)) // the cache fails only while the operator stops
	for i := range grafanas {
		if matches(&grafanas[i]) {
			r.enqueuer.Enqueue(client.ObjectKeyFromObject(&grafanas[i]), kube.PriorityEdit)
		}
	}
}

// sourceChanged enqueues the Grafanas that read a ConfigMap or Secret, or that wrote it.
func (r *Reconciler) sourceChanged(ctx context.Context, object source.Object, _ int) {
	r.enqueueMatching(ctx, object.Namespace, func(g *api.Grafana) bool {
		refs := slices.Concat(workload.ConnectionRefs(g), inputRefs(g))
		if names := workload.NamesOf(g); g.Managed() {
			for _, name := range []string{names.INI, names.Credentials, names.Applied} {
				refs = append(refs, source.RefByName("", source.Secret, g.Namespace, name, ""))
			}
			for _, ref := range workload.PodRefs(g) {
				refs = append(refs, source.RefByName("", ref.Kind, g.Namespace, ref.Name, ""))
			}
		}
		return slices.ContainsFunc(refs, func(ref source.Ref) bool { return ref.Matches(object) })
	})
}

func (r *Reconciler) workloadChanged(_ context.Context, change kube.Change) {
	for _, object := range change.Objects() {
		r.enqueuer.Enqueue(client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetLabels()[api.GrafanaLabel]}, kube.PriorityNew)
	}
}

// otherGrafanaChanged is needed because a deleted Grafana may leave a PVC behind, which the other Grafanas in its namespace report.
func (r *Reconciler) otherGrafanaChanged(ctx context.Context, change kube.Change) {
	if change.GenerationChanged() {
		r.enqueueMatching(ctx, change.Name().Namespace, workload.GeneratesPVC)
	}
}

func (r *Reconciler) pluginUserChanged(ctx context.Context, change kube.Change) {
	for _, resource := range change.Objects() {
		if change.GenerationChanged() && len(resource.(api.PluginUser).GetPlugins()) > 0 {
			r.enqueueMatching(ctx, metav1.NamespaceAll, func(g *api.Grafana) bool { return g.Managed() && r.selects(ctx, resource.(api.Resource), g) })
		}
	}
}

// namespaceChanged is needed because a namespace's labels decide whether a Grafana installs the plugins that its resources ask for.
func (r *Reconciler) namespaceChanged(ctx context.Context, change kube.Change) {
	if change.LabelsChanged() {
		r.enqueueMatching(ctx, metav1.NamespaceAll, func(g *api.Grafana) bool { return g.Managed() && g.Spec.AllowedNamespaces != nil })
	}
}

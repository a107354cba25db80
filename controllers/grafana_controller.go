package controllers

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// grafanaReconciler keeps the pool equal to the Grafana resources, and reports
// what the pool finds. It never waits for Grafana itself.
type grafanaReconciler struct {
	*operator
	doorbell
}

func (r *grafanaReconciler) register(ctx context.Context, manager ctrl.Manager) error {
	if _, err := r.cache.GetInformer(ctx, &api.Grafana{}); err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(manager).
		// Status changes count too: a pass on a cached copy from before our last write may have seen nothing to do.
		For(&api.Grafana{}, builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})).
		WatchesRawSource(r.source(r.sourcesReady)).
		WithOptions(controller.Options{MaxConcurrentReconciles: r.Workers, ReconciliationTimeout: passTimeout}).
		Complete(r)
}

func (r *grafanaReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var grafana api.Grafana
	if err := r.cache.Get(ctx, request.NamespacedName, &grafana); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || grafana.DeletionTimestamp != nil {
		r.pool.Remove(request.NamespacedName)
		return ctrl.Result{}, nil
	}

	settings, choices := r.settingsOf(ctx, &grafana)
	if fault.Reason(settings.Invalid) == api.ReasonKubernetesError {
		return ctrl.Result{}, settings.Invalid
	}
	state := r.pool.Configure(request.NamespacedName, settings).State()
	if state.Epoch == 0 {
		return ctrl.Result{}, nil // the first check rings when it is done
	}

	before := grafana.Status.DeepCopy()
	grafana.Status.Choices = choices
	if state.Version != "" {
		grafana.Status.Version = state.Version
	}
	result := succeeded(api.ReasonConnected, "Grafana answers and accepts the credentials")
	if _, err := metav1.LabelSelectorAsSelector(grafana.Spec.AllowedNamespaces); err != nil {
		result = failed(fault.New(api.ReasonInvalidSpec, "spec.allowedNamespaces: %w", err))
	} else if state.Err != nil {
		result = failed(state.Err)
	}
	result.applyTo(&grafana.Status.Status, grafana.Generation)
	if equality.Semantic.DeepEqual(before, &grafana.Status) {
		return ctrl.Result{}, nil
	}
	if err := r.writer.Status().Update(ctx, &grafana); err != nil {
		return afterFailedWrite(err)
	}
	r.announce(&grafana, before.Conditions, grafana.Status.Conditions)
	return ctrl.Result{}, nil
}

// afterFailedWrite retries quietly where the cached copy was merely out of date.
func afterFailedWrite(err error) (ctrl.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return ctrl.Result{RequeueAfter: retrySoon}, nil
	}
	return ctrl.Result{}, err
}

func (r *grafanaReconciler) wakeReaders(ctx context.Context, namespace string, matches func(source.Ref) bool) {
	var list api.GrafanaList
	if !r.connected() || r.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) != nil {
		return
	}
	for i := range list.Items {
		if slices.ContainsFunc(secretRefs(&list.Items[i]), matches) {
			r.ring(client.ObjectKeyFromObject(&list.Items[i]), priorityEdit)
		}
	}
}

// HealthChanged implements instance.Observer.
func (o *operator) HealthChanged(name types.NamespacedName) { o.grafanas.ring(name, priorityNew) }

// EpochChanged implements instance.Observer.
func (o *operator) EpochChanged(name types.NamespacedName) {
	for _, r := range o.resources {
		r.wakeForGrafana(context.Background(), name)
	}
}

// Report implements instance.Observer.
func (o *operator) Report(name types.NamespacedName, reason, note string) {
	var grafana api.Grafana
	if o.cache.Get(context.Background(), name, &grafana) == nil {
		o.event(&grafana, corev1.EventTypeWarning, reason, note)
	}
}

// FolderInUse implements instance.Observer.
func (o *operator) FolderInUse(name types.NamespacedName, uid string) bool {
	return len(o.inFolder(context.Background(), name.String(), uid)) > 0
}

func parseName(name string) types.NamespacedName {
	namespace, name, _ := strings.Cut(name, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

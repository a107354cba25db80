package controllers

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/grafana"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/controllers/internal/resource"
	"hashboard.dev/hashboard/internal/instance"
)

// instanceRouter implements instance.Reconcilers, by passing each call on to the reconciler that it concerns.
type instanceRouter struct {
	cluster  *kube.Cluster
	kinds    index.Kinds
	pool     *instance.Pool
	grafanas *grafana.Reconciler
	// resources has each kind's reconciler, by the kind's name.
	resources map[string]*resource.Reconciler
}

func (r *instanceRouter) RunTask(ctx context.Context, i *instance.Instance, key instance.Key, down error) error {
	return r.resources[key.Kind].RunTask(ctx, i, key, down)
}

func (r *instanceRouter) Recheck(key instance.Key) { r.resources[key.Kind].Recheck(key.Resource) }

func (r *instanceRouter) Enqueue(key instance.Key) { r.resources[key.Kind].Enqueue(key.Resource) }

func (r *instanceRouter) HealthChanged(name types.NamespacedName) { r.grafanas.HealthChanged(name) }

// EpochChanged goes through the kinds in order, so that folders and datasources are restored before the dashboards that need them.
func (r *instanceRouter) EpochChanged(name types.NamespacedName) {
	for _, kind := range r.kinds {
		r.resources[kind.Name].EnqueueForGrafana(context.Background(), name)
	}
}

func (r *instanceRouter) Report(name types.NamespacedName, reason, note string) {
	r.cluster.GrafanaEvent(name, corev1.EventTypeWarning, reason, note)
}

func (r *instanceRouter) Removed(name types.NamespacedName, note string) {
	r.cluster.ReportRemoval(name, note)
}

func (r *instanceRouter) FolderInUse(name types.NamespacedName, uid string) bool {
	return len(r.kinds.InFolder(context.Background(), name.String(), uid)) > 0
}

func (r *instanceRouter) FolderUsers(name types.NamespacedName, uid string) (namespaces []string) {
	for _, i := range r.pool.All() {
		if r.pool.SameServer(name.String(), i.Name()) {
			for _, user := range r.kinds.InFolder(context.Background(), i.Name(), uid) {
				namespaces = append(namespaces, user.GetNamespace())
			}
		}
	}
	return namespaces
}

func (r *instanceRouter) Resources(kind string) []api.Resource {
	return r.resources[kind].Kind.List(context.Background())
}

func (r *instanceRouter) SelectsNamespace(selector *metav1.LabelSelector, namespace string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(r.cluster.NamespaceLabels(context.Background(), namespace))
}

func (r *instanceRouter) NamespaceIsGone(namespace string) bool {
	return r.cluster.NamespaceIsGone(context.Background(), namespace)
}

func (r *instanceRouter) Selects(resource api.Resource, name types.NamespacedName) bool {
	selected, _ := r.cluster.SelectGrafanas(context.Background(), resource) // a running cache doesn't fail
	return slices.Contains(selected.Names, name.String())
}

func (r *instanceRouter) Grafana(name types.NamespacedName) (*api.Grafana, error) {
	var g api.Grafana
	return &g, r.cluster.Cache.Get(context.Background(), name, &g, client.UnsafeDisableDeepCopy)
}

func (r *instanceRouter) RecheckUsers(key string) {
	for _, kind := range r.kinds {
		for _, user := range kind.Using(context.Background(), []string{key}) {
			r.resources[kind.Name].Recheck(client.ObjectKeyFromObject(user))
		}
	}
}

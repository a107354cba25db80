package specs

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/tuning"
	. "hashboard.dev/hashboard/test/harness"
)

// order is when a tool prunes.
type order string

const (
	// pruneFirst is Argo CD with prune: true. It applies without waiting for what it pruned to go.
	pruneFirst order = "prune"
	// pruneLast prunes once all that it applied is Healthy, and fails if any is Degraded.
	pruneLast order = "PruneLast"
	noPrune   order = "no prune"
	// flux applies, prunes, and then waits on kstatus.
	flux order = "Flux"
)

// Argo CD marks what it applies with one of these. The replay sets both, and prunes by either.
const (
	trackingLabel      = "app.kubernetes.io/instance"
	trackingAnnotation = "argocd.argoproj.io/tracking-id"
)

// app replays an Application with automated sync, self-heal and server-side apply.
type app struct {
	*Env
	// kinds are searched for what to prune.
	kinds []schema.GroupVersionKind
	// git is what the last commit declares.
	git []*object
}

func newApp() *app {
	env := Prepare(latest)
	// A rename that prunes first depends on this wait.
	env.Options.SuccessorWait = tuning.Defaults().SuccessorWait
	env.StartOperator()
	return &app{Env: env, kinds: []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("ConfigMap"), api.GroupVersion.WithKind("GrafanaDashboard"), api.GroupVersion.WithKind("GrafanaDashboardSet"),
	}}
}

func (a *app) commit(objects []*object) {
	a.git = nil
	for _, o := range objects {
		o = o.DeepCopy()
		o.SetNamespace(a.Namespace)
		o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{trackingLabel: "app"}))
		o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{
			trackingAnnotation: fmt.Sprintf("app:%s/%s:%s/%s", o.GroupVersionKind().Group, o.GetKind(), a.Namespace, o.GetName()),
		}))
		a.git = append(a.git, o)
	}
}

func (a *app) applyOne(declared *object, options ...client.ApplyOption) *object {
	o := declared.DeepCopy()
	options = append(options, client.FieldOwner("argocd-controller"), client.ForceOwnership)
	Expect(Kube.Apply(a.Ctx, client.ApplyConfigurationFromUnstructured(o), options...)).To(Succeed())
	return o
}

func (a *app) apply() {
	for _, o := range a.git {
		a.applyOne(o)
	}
}

func (a *app) live(declared *object) *object {
	o := declared.DeepCopy()
	err := Kube.Get(a.Ctx, client.ObjectKeyFromObject(o), o)
	if apierrors.IsNotFound(err) {
		return nil
	}
	Expect(err).NotTo(HaveOccurred())
	return o
}

// changed names what applying would change, by a dry run.
func (a *app) changed() (ids []string) {
	for _, declared := range a.git {
		for {
			live := a.live(declared)
			if live == nil {
				ids = append(ids, id(declared))
				break
			}
			predicted := a.applyOne(declared, client.DryRunAll)
			if predicted.GetResourceVersion() != live.GetResourceVersion() {
				continue // the operator wrote in between
			}
			predicted.SetManagedFields(live.GetManagedFields())
			if !equality.Semantic.DeepEqual(live, predicted) {
				ids = append(ids, id(declared))
			}
			break
		}
	}
	return ids
}

// extraneous returns what is marked as the app's and is not in Git.
func (a *app) extraneous() (objects []*object) {
	for _, kind := range a.kinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		Expect(Kube.List(a.Ctx, &list, client.InNamespace(a.Namespace))).To(Succeed())
		for _, o := range list.Items {
			tracked := o.GetLabels()[trackingLabel] != "" || o.GetAnnotations()[trackingAnnotation] != ""
			if tracked && !slices.ContainsFunc(a.git, func(declared *object) bool { return id(declared) == id(&o) }) {
				objects = append(objects, &o)
			}
		}
	}
	return objects
}

// due names what would start an automated sync. Without pruning, leftovers start none.
func (a *app) due(order order) []string {
	ids := a.changed()
	if order != noPrune {
		for _, o := range a.extraneous() {
			ids = append(ids, id(o))
		}
	}
	return ids
}

func (a *app) prune(order order) {
	policy := metav1.DeletePropagationForeground
	if order == flux || !Cluster.HasControllerManager {
		policy = metav1.DeletePropagationBackground
	}
	for _, o := range a.extraneous() {
		if o.GetDeletionTimestamp() == nil {
			Expect(client.IgnoreNotFound(Kube.Delete(a.Ctx, o, client.PropagationPolicy(policy)))).To(Succeed())
		}
	}
}

// sync is one attempt. It is Progressing where the tool would go on waiting, and Degraded where it
// would fail and retry. It looks at health at once, so it may see the verdict on the last release.
func (a *app) sync(order order) (outcome string) {
	if order != flux && len(a.due(order)) == 0 {
		return healthy
	}
	if order == pruneFirst {
		a.prune(order)
	}
	a.apply()
	switch {
	case order == pruneLast && len(a.extraneous()) > 0:
		if health, _ := a.health(); health != healthy {
			return health
		}
		a.prune(order)
	case order == flux:
		a.prune(order)
		return a.fluxWait()
	}
	return healthy
}

func (a *app) fluxWait() string {
	for _, declared := range a.git {
		if live := a.live(declared); live == nil {
			return progressing
		} else if verdict := fluxHealth(live); verdict == status.FailedStatus {
			return degraded
		} else if verdict != status.CurrentStatus {
			return progressing
		}
	}
	return healthy
}

// health is the Lua's first verdict other than Healthy on the resources in Git.
func (a *app) health() (health, message string) {
	for _, declared := range a.git {
		if declared.GroupVersionKind().Group == api.GroupVersion.Group {
			if health, message = argoHealth(a.live(declared)); health != healthy {
				break
			}
		}
	}
	return health, message
}

func (a *app) verdict() string {
	health, message := a.health()
	return health + " " + message
}

// syncInterval is how often a replay syncs again. Each attempt costs the API server several requests.
const syncInterval = 200 * time.Millisecond

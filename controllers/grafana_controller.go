package controllers

import (
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// grafanaReconciler runs the Grafanas that aren't external, keeps the pool equal
// to the Grafana resources, and reports what the pool finds. It waits for Grafana
// itself only to change the admin password.
type grafanaReconciler struct {
	*operator
	doorbell
	// memories maps each resource's name to its *grafanaMemory.
	memories sync.Map
}

// grafanaPass is one run of the reconciler for one Grafana.
type grafanaPass struct {
	*grafanaReconciler
	grafana *api.Grafana
	memory  *grafanaMemory
	now     time.Time

	choices []api.Choice
	// layers holds the config layers, once the pod has been given them.
	layers []source.Pick
	// superseding holds the layers whose older generations are to go.
	superseding []source.Pick
	found       found
	// problem is why the workload is not as the spec says. The instance may be usable all the same.
	problem error
	storage workload.Finding
	// storageSeen means that the pass got as far as the claim.
	storageSeen bool
	// stranded tells of a retained claim that may hold this Grafana's data.
	stranded string
	// notes are added to the Ready message.
	notes []string
	// next is how soon another pass is due, if nothing wakes it.
	next time.Duration
}

func (r *grafanaReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var grafana api.Grafana
	if err := r.cache.Get(ctx, request.NamespacedName, &grafana); client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	} else if apierrors.IsNotFound(err) || grafana.DeletionTimestamp != nil {
		r.pool.Remove(request.NamespacedName)
		r.memories.Delete(request.NamespacedName)
		return ctrl.Result{}, nil
	}

	p := &grafanaPass{grafanaReconciler: r, grafana: &grafana, memory: r.memoryOf(&grafana), now: time.Now()}
	if err := p.run(ctx); err != nil {
		return afterFailedWrite(err)
	}
	return ctrl.Result{RequeueAfter: p.next}, nil
}

func (p *grafanaPass) run(ctx context.Context) (err error) {
	var settings instance.Settings
	if settings, p.choices = p.settingsOf(ctx, p.grafana); fromKubernetes(settings.Invalid) {
		return settings.Invalid
	}
	if !p.inShard(ctx, p.grafana) {
		return p.follow(ctx, settings)
	}
	if p.grafana.Managed() {
		err = p.manage(ctx, &settings)
	} else {
		err = p.standDown(ctx)
	}
	if err != nil {
		return err
	}

	running := p.pool.Configure(client.ObjectKeyFromObject(p.grafana), settings)
	if running.State().Epoch == 0 {
		return nil // the first check rings when it is done
	}
	if err := p.report(ctx, running); err != nil {
		return err
	}
	p.supersede(ctx)
	return nil
}

// dueIn asks for another pass no later than this.
func (p *grafanaPass) dueIn(wait time.Duration) {
	if wait > 0 && (p.next == 0 || wait < p.next) {
		p.next = wait
	}
}

// pollInterval is for what no watch shows: a user's claim, an HTTPRoute, another controller's object.
func (p *grafanaPass) pollInterval() time.Duration { return 3 * p.ProbeInterval }

// fromKubernetes tells a failed request, which is simply retried, from a fault to report.
func fromKubernetes(err error) bool { return fault.Reason(err) == api.ReasonKubernetesError }

// afterFailedWrite retries quietly where the cached copy was merely out of date.
func afterFailedWrite(err error) (ctrl.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return ctrl.Result{RequeueAfter: retrySoon}, nil
	}
	return ctrl.Result{}, err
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

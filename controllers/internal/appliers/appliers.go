// Package appliers watches Argo CD's Applications and Flux's Kustomizations, and tells its
// subscribers when a verdict changes. Package applier decides what the verdicts are.
package appliers

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/optional"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/tuning"
)

// Watcher starts to watch a tool's kinds when it first sees that tool's mark. One of Argo CD's marks is a label
// that Helm sets too, so a cluster without Argo CD may still be asked for its kinds now and then.
type Watcher struct {
	enabled  bool
	registry *applier.Registry

	argoCD, flux []*optional.Watch[applier.Record]
	synced       []func() bool
	subscribers  []func(applier.ID)
}

// New returns a Watcher that has no verdicts if options turn it off.
func New(lifetime context.Context, manager ctrl.Manager, options tuning.Appliers) (*Watcher, error) {
	restClient, err := optional.NewClient(manager)
	w := &Watcher{enabled: options.Follow, registry: applier.NewRegistry(options.ArgoCDClusterNames)}
	watches := func(resources ...applier.Resource) (all []*optional.Watch[applier.Record]) {
		for _, resource := range resources {
			all = append(all, &optional.Watch[applier.Record]{
				Client: restClient, Resource: resource.GroupVersionResource, Retry: options.Retry, Logger: manager.GetLogger().WithName("appliers"),
				Parse: resource.Parse,
				Changed: func(name types.NamespacedName, record applier.Record) {
					w.set(applier.Name{Kind: resource.Kind, Namespace: name.Namespace, Name: name.Name}, record)
				},
			})
		}
		return all
	}
	w.argoCD, w.flux = watches(applier.Projects, applier.Applications), watches(applier.Kustomizations)

	// Someone may turn automated sync off and then remove a deny window. An Application that is older than its
	// AppProject would then seem to deploy a commit that Argo CD never does, so it is always read afterwards.
	projects, applications := w.argoCD[0], w.argoCD[1]
	applications.After = projects
	setProject := projects.Changed
	projects.Changed = func(name types.NamespacedName, record applier.Record) {
		if record != nil && w.registry.HasSyncWindows(applier.Name{Kind: applier.Projects.Kind, Namespace: name.Namespace, Name: name.Name}) {
			if err := applications.CatchUp(lifetime); err != nil && lifetime.Err() == nil {
				applications.Logger.Error(err, "Using an AppProject's sync windows with Applications that may be older", "project", name.String())
			}
		}
		setProject(name, record)
	}
	return w, err
}

// Enabled is false if the operator was told not to follow appliers.
func (w *Watcher) Enabled() bool { return w.enabled }

// Verdict returns the verdict on an object that is tracked.
func (w *Watcher) Verdict(id applier.ID) applier.Verdict { return w.registry.Verdict(id) }

// Subscribe must be called before the manager starts. changed gets each object whose verdict an applier has changed.
func (w *Watcher) Subscribe(changed func(applier.ID)) { w.subscribers = append(w.subscribers, changed) }

// Track reads an object's mark. The watches that it may start last as long as ctx. See applier.Registry.Track for the rest.
func (w *Watcher) Track(ctx context.Context, id applier.ID, object metav1.Object, version string, justApplied bool) {
	if !w.enabled {
		return
	}
	mark := applier.MarkOf(id, object)
	w.registry.Track(id, mark, version, justApplied)
	start := func(marked bool, watches []*optional.Watch[applier.Record]) {
		for _, watch := range watches {
			if marked {
				watch.Start(ctx)
			}
		}
	}
	start(mark.Application != "", w.argoCD)
	start(mark.Kustomization != "", w.flux)
}

// Forget drops a deleted object.
func (w *Watcher) Forget(id applier.ID) {
	if w.enabled {
		w.registry.Track(id, applier.Mark{}, "", false)
	}
}

// ResourceID identifies one of Hashboard's resources.
func ResourceID(kind string, name client.ObjectKey) applier.ID {
	return applier.ID{Group: api.GroupVersion.Group, Kind: kind, Namespace: name.Namespace, Name: name.Name}
}

// TrackResources tracks all resources of one of Hashboard's kinds.
func (w *Watcher) TrackResources(ctx context.Context, manager ctrl.Manager, kind string, empty client.Object) error {
	informer, err := manager.GetCache().GetInformer(ctx, empty)
	if err != nil {
		return err
	}
	track := func(object any, initial bool) {
		resource := object.(client.Object)
		id := ResourceID(kind, client.ObjectKeyFromObject(resource))
		before := w.Verdict(id)
		// The resource's first reconcile may have run before this handler did.
		if w.Track(ctx, id, resource, string(resource.GetUID()), !initial); !initial && w.Verdict(id).State != before.State {
			w.notify(id)
		}
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    track,
		UpdateFunc: func(_, object any) { track(object, false) },
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				w.Forget(ResourceID(kind, name.AsNamespacedName()))
			}
		},
	})
	if err == nil {
		w.synced = append(w.synced, registration.HasSynced)
	}
	return err
}

// Synced reports that the resources are tracked, and that each watch which has started has its first list or has failed to get it.
func (w *Watcher) Synced() bool {
	return !slices.ContainsFunc(w.synced, func(synced func() bool) bool { return !synced() }) &&
		!slices.ContainsFunc(slices.Concat(w.argoCD, w.flux), func(watch *optional.Watch[applier.Record]) bool { return watch.State() == optional.Listing })
}

func (w *Watcher) set(name applier.Name, record applier.Record) {
	for _, id := range w.registry.Set(name, record) {
		w.notify(id)
	}
}

func (w *Watcher) notify(id applier.ID) {
	for _, changed := range w.subscribers {
		changed(id)
	}
}

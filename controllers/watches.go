package controllers

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/ownership"
)

func (r *resourceReconciler) register(ctx context.Context, manager ctrl.Manager) error {
	for name, keys := range r.indexes() {
		if err := r.cache.IndexField(ctx, r.kind.New(), name, func(o client.Object) []string { return keys(o.(api.Resource)) }); err != nil {
			return err
		}
	}
	b := ctrl.NewControllerManagedBy(manager).
		Named(strings.ToLower(r.kind.Name)).
		WithOptions(r.controllerOptions(maxPoll)).
		WatchesRawSource(r.source(r.sourcesReady)).
		Watches(r.kind.New(), r.onChange(r.resourceChanged)).
		Watches(&api.Grafana{}, r.onChange(r.grafanaChanged))
	if len(r.Namespaces) == 0 {
		b = b.Watches(metadataOf("Namespace"), r.onChange(r.namespaceChanged))
	}
	if !r.Shard.Empty() && r.kind.Name == kinds.Dashboard.Name {
		b = b.Watches(&api.GrafanaDashboardSet{}, r.onChange(r.setChanged))
	}
	return b.Complete(r)
}

// change is one event. before is nil for a new object and after for a deleted
// one. initial marks an object that was there at start-up, and missed a
// deletion that the watch did not see, so that before may be out of date.
type change struct {
	before, after   client.Object
	initial, missed bool
}

func (c change) states() []client.Object {
	return slices.DeleteFunc([]client.Object{c.before, c.after}, func(o client.Object) bool { return o == nil })
}

func (c change) name() types.NamespacedName { return client.ObjectKeyFromObject(c.states()[0]) }

// differs reports whether the object came, went, or changed in what view shows of it.
func (c change) differs(view func(client.Object) any) bool {
	return c.before == nil || c.after == nil || c.before.GetUID() != c.after.GetUID() ||
		!equality.Semantic.DeepEqual(view(c.before), view(c.after))
}

// The generation also moves when deletion starts.
func generation(o client.Object) any  { return o.GetGeneration() }
func labelsOf(o client.Object) any    { return o.GetLabels() }
func owners(o client.Object) any      { return o.GetOwnerReferences() }
func records(o client.Object) any     { return o.(api.Resource).GetSyncStatus().Instances }
func served(o client.Object) any      { return servedFrom(o.(api.Resource)) }
func massRemoval(o client.Object) any { return o.(*api.Grafana).Status.MassRemoval }
func bookkeeping(o client.Object) any {
	return []any{o.GetAnnotations()[api.ClaimsAnnotation], o.GetFinalizers()}
}

// onChange connects the doorbell itself, as sources start in no fixed order and no first event may be lost.
func (r *resourceReconciler) onChange(react func(context.Context, change)) handler.EventHandler {
	return changeHandler(func(ctx context.Context, c change, queue requestQueue) {
		r.connect(queue)
		react(ctx, c)
	})
}

type changeHandler func(context.Context, change, requestQueue)

func (h changeHandler) Create(ctx context.Context, e event.CreateEvent, queue requestQueue) {
	h(ctx, change{after: e.Object, initial: e.IsInInitialList}, queue)
}

func (h changeHandler) Update(ctx context.Context, e event.UpdateEvent, queue requestQueue) {
	h(ctx, change{before: e.ObjectOld, after: e.ObjectNew}, queue)
}

func (h changeHandler) Delete(ctx context.Context, e event.DeleteEvent, queue requestQueue) {
	h(ctx, change{before: e.Object, missed: e.DeleteStateUnknown}, queue)
}

func (changeHandler) Generic(context.Context, event.GenericEvent, requestQueue) {}

func (r *resourceReconciler) resourceChanged(ctx context.Context, c change) {
	if c.before == nil {
		r.newcomers.add(c.name())
	}
	r.noteVanished(c)
	concernsOthers := c.differs(generation) || c.differs(bookkeeping) || c.differs(records)
	if concernsOthers {
		r.removals.resourceChanged(c)
	}
	switch {
	case c.initial:
		r.wake(c.name(), priorityRoutine)
		return
	case c.before == nil:
		r.tell(c.name(), news{at: time.Now()})
		r.wake(c.name(), priorityNew)
	case c.after == nil:
		r.wake(c.name(), priorityNew)
	case c.differs(generation), c.differs(syncNowOf):
		r.wake(c.name(), priorityEdit)
	case !r.Shard.Empty() && (c.differs(labelsOf) || c.differs(owners)):
		r.wake(c.name(), priorityNew)
	case c.differs(bookkeeping):
		r.wake(c.name(), priorityRoutine)
	}

	if concernsOthers {
		for _, state := range c.states() {
			r.recheckRelatives(ctx, state.(api.Resource))
		}
	}
	if c.before != nil {
		r.release(ctx, c)
	}
}

// recheckRelatives reaches the resources that want the same uid as this one, and those that need it.
func (r *resourceReconciler) recheckRelatives(ctx context.Context, resource api.Resource) {
	recheck := func(kind *resourceReconciler, index string, keys []string) {
		for _, other := range kind.lookUp(ctx, index, keys...) {
			if other.GetUID() != resource.GetUID() && (index != byNeed || r.mayShareAGrafana(resource, other)) {
				kind.recheck(client.ObjectKeyFromObject(other))
			}
		}
	}
	recheck(r, byClaim, claimKeys(resource))
	provides := r.kind.Declare(resource).Provides
	if len(provides) == 0 {
		return
	}
	// Those that are inside it may no longer belong there, now that it has another title.
	var folders []string
	for _, record := range resource.GetSyncStatus().Instances {
		folders = append(folders, folderKey(ownership.Target{Grafana: record.Name, UID: record.UID}))
	}
	for _, kind := range r.resources {
		recheck(kind, byNeed, provides)
		recheck(kind, byFolder, folders)
	}
}

// mayShareAGrafana reports whether a change to one resource can matter to another that needs its like.
func (r *resourceReconciler) mayShareAGrafana(provider, user api.Resource) bool {
	provided, used := ownership.ClaimsOf(provider), ownership.ClaimsOf(user)
	// A resource in a cycle of folders has no claims, and waits for an edit of another.
	if len(used) == 0 {
		return true
	}
	return slices.ContainsFunc(provided, func(a ownership.Claim) bool {
		return slices.ContainsFunc(used, func(b ownership.Claim) bool { return r.sameServer(a.Grafana, b.Grafana) })
	})
}

// release lets go of the folder and the ConfigMap that a resource no longer uses.
func (r *resourceReconciler) release(ctx context.Context, c change) {
	before := c.before.(api.Resource)
	if c.differs(records) && r.inShard(ctx, before) {
		for _, folder := range foldersOf(before) {
			i := r.pool.Get(parseName(folder.Grafana))
			stays := c.after != nil && slices.Contains(foldersOf(c.after.(api.Resource)), folder)
			if !stays && i != nil && i.Session != nil {
				i.Session.Folders.Vacated(folder.UID)
			}
		}
	}
	if c.differs(served) || c.differs(generation) {
		for _, from := range servedFrom(before) {
			r.wakeReaders(ctx, priorityNew, r.sources.Catalog.Get(from.Kind, from.Namespace, from.Name))
		}
	}
}

func (r *resourceReconciler) grafanaChanged(ctx context.Context, c change) {
	if !c.initial && (c.differs(generation) || c.differs(labelsOf)) {
		r.wakeForGrafana(ctx, c.name())
	} else if !c.initial && c.differs(massRemoval) {
		for _, resource := range r.lookUp(ctx, byRemoval, c.name().String()) {
			r.wake(client.ObjectKeyFromObject(resource), priorityNew)
		}
	}
}

func (r *resourceReconciler) wakeForGrafana(ctx context.Context, grafana types.NamespacedName) {
	if !r.connected() {
		return
	}
	for _, resource := range r.list(ctx) {
		// Any selector may match it, if only to say that it is in another namespace.
		if resource.GetNamespace() == grafana.Namespace || resource.GetSyncSpec().InstanceSelector != nil ||
			slices.ContainsFunc(ownership.ClaimsOf(resource), func(c ownership.Claim) bool { return c.Grafana == grafana.String() }) {
			r.wake(client.ObjectKeyFromObject(resource), priorityRoutine)
		}
	}
}

func (r *resourceReconciler) namespaceChanged(ctx context.Context, c change) {
	if c.initial || c.after == nil || c.before != nil && maps.Equal(c.before.GetLabels(), c.after.GetLabels()) && !terminating(c.after) {
		return
	}
	for _, resource := range r.list(ctx, client.InNamespace(c.name().Name)) {
		r.wake(client.ObjectKeyFromObject(resource), priorityNew)
	}
}

package resource

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/source"
)

// SetupWithManager adds the controller to the manager.
func (r *Reconciler) SetupWithManager(ctx context.Context, manager ctrl.Manager) (err error) {
	name := strings.ToLower(r.Kind.Name)
	r.logger = manager.GetLogger().WithValues("controller", name)
	if r.mapping, err = manager.GetRESTMapper().RESTMapping(api.GroupVersion.WithKind(r.Kind.Name).GroupKind(), api.GroupVersion.Version); err != nil {
		return err
	}
	r.Sources.Subscribe(r.sourceChanged)
	r.Sources.Appliers.Subscribe(func(id applier.ID) { r.verdictChanged(ctx, id) })

	b := ctrl.NewControllerManagedBy(manager).
		Named(name).
		WithOptions(kube.ControllerOptions[ctrl.Request](r.Options.Workers, requeue.MaxPoll)).
		WatchesRawSource(r.enqueuer.Source(r.Sources)).
		Watches(r.Kind.New(), r.enqueuer.Handler(r.resourceChanged)).
		Watches(&api.Grafana{}, r.enqueuer.Handler(r.grafanaChanged))
	if r.Cluster.WatchesNamespaces() {
		b = b.Watches(kube.Metadata("Namespace"), r.enqueuer.Handler(r.namespaceChanged))
	}
	for _, setKind := range members.Kinds {
		if !r.Cluster.Shard.Empty() && slices.Contains(setKind.MemberKinds, r.Kind.Name) {
			b = b.Watches(setKind.New(), r.enqueuer.Handler(r.setChanged))
		}
	}
	return b.Complete(kube.QuietOnStop(r))
}

// enqueue asks for a reconcile. That syncs the resource only if an input of its task has changed, or if a resync is due.
func (r *Reconciler) enqueue(resource client.Object, priority int) {
	name := client.ObjectKeyFromObject(resource)
	if priority == kube.PriorityEdit {
		r.recordChange(name, true)
	}
	r.enqueuer.Enqueue(name, priority)
}

// Enqueue asks for a reconcile of a resource by its name.
func (r *Reconciler) Enqueue(name types.NamespacedName) {
	r.enqueuer.Enqueue(name, kube.PriorityResync)
}

// Recheck asks for a reconcile that syncs the resource even if nothing about it has changed.
func (r *Reconciler) Recheck(name types.NamespacedName) {
	if s := r.existingState(name); s != nil {
		s.rechecks.Add(1)
	}
	r.enqueuer.Enqueue(name, kube.PriorityNew)
}

// sourceChanged enqueues the resources that refer to a ConfigMap or Secret.
func (r *Reconciler) sourceChanged(ctx context.Context, object source.Object, priority int) {
	if !r.Kind.Listed() {
		return // a lookup would hold up the watch of sources, and the controller starts with every resource in its queue
	}
	r.recheckSecretWriters(ctx, object)
	for _, resource := range r.Kind.UsingSource(ctx, object) {
		if slices.ContainsFunc(r.Kind.Declare(resource).Refs(), func(ref source.Ref) bool { return ref.Matches(object) }) {
			r.enqueue(resource, priority)
		}
	}
}

// These select the parts of a resource that resourceChanged compares.
func recordsOf(o client.Object) []api.InstanceStatus {
	return o.(api.Resource).GetSyncStatus().Instances
}
func digestsOf(o client.Object) (digests []string) {
	for _, record := range recordsOf(o) {
		digests = append(digests, record.Digest)
	}
	return digests
}
func acceptedSourcesOf(o client.Object) []api.SourceStatus {
	return index.AcceptedSources(o.(api.Resource))
}
func readyReasonOf(o client.Object) string {
	return cmp.Or(meta.FindStatusCondition(o.(api.Resource).GetSyncStatus().Conditions, api.ConditionReady), &metav1.Condition{}).Reason
}
func syncNowOf(o client.Object) string { return o.GetAnnotations()[api.SyncNowAnnotation] }
func claimsOf(o client.Object) string  { return o.GetAnnotations()[api.ClaimsAnnotation] }

// resourceChanged handles every event for a resource, including those for our own writes.
func (r *Reconciler) resourceChanged(ctx context.Context, c kube.Change) {
	if c.Before == nil {
		r.Unreconciled.Add(c.Name())
	}
	r.keepDeletedCopy(c)
	claimsChanged, recordsChanged := kube.Changed(c, claimsOf) || kube.Changed(c, client.Object.GetFinalizers), kube.Changed(c, recordsOf)
	concernsOthers := c.GenerationChanged() || claimsChanged || recordsChanged
	if concernsOthers {
		r.Removals.Observe(c)
	}

	switch {
	case c.Initial:
		r.enqueue(c.After, kube.PriorityResync)
		return
	case c.Before == nil:
		r.recordChange(c.Name(), false)
		r.enqueue(c.After, kube.PriorityNew)
	case c.After == nil:
		r.enqueue(c.Before, kube.PriorityNew)
	case c.GenerationChanged(), kube.Changed(c, syncNowOf):
		r.enqueue(c.After, kube.PriorityEdit)
	case c.LabelsChanged(), kube.Changed(c, client.Object.GetOwnerReferences):
		r.enqueue(c.After, kube.PriorityNew) // the resource may have moved to another shard, or to another parent
	case claimsChanged, kube.Changed(c, readyReasonOf) && !r.Cluster.InShard(ctx, c.After): // leaveToOtherShard waits for either
		r.enqueue(c.After, kube.PriorityResync)
	}

	// Users select by label, and a resource's conditions are all that changes if its namespace is no longer admitted.
	if concernsOthers || c.LabelsChanged() || kube.Changed(c, readyReasonOf) {
		for _, object := range c.Objects() {
			resource := object.(api.Resource)
			provides := r.Kind.Declare(resource).Provides
			if r.recheckUsers(ctx, resource, provides); concernsOthers {
				r.recheckRelated(ctx, resource, provides)
				r.enqueueParts(ctx, provides, kube.Changed(c, digestsOf))
			}
		}
	}
	if c.Before != nil && recordsChanged {
		r.releaseFolders(ctx, c)
	}
	if c.Before != nil && (c.GenerationChanged() || kube.Changed(c, acceptedSourcesOf)) {
		// Other resources may have been waiting to unlabel or delete the ConfigMaps that this one used.
		for _, from := range acceptedSourcesOf(c.Before) {
			r.Sources.Notify(ctx, kube.PriorityNew, r.Sources.Catalog.Get(from.Kind, from.Namespace, from.Name))
		}
	}
}

// releaseFolders queues the folders that a resource has left for deletion, if they are ours and empty.
func (r *Reconciler) releaseFolders(ctx context.Context, c kube.Change) {
	if !r.Cluster.InShard(ctx, c.Before) {
		return
	}
	for _, folder := range index.Folders(c.Before.(api.Resource)) {
		stays := c.After != nil && slices.Contains(index.Folders(c.After.(api.Resource)), folder)
		if i := r.Pool.Get(folder.Grafana); !stays && i != nil && i.Session != nil {
			i.Session.Folders.EnqueueSweep(folder.UID)
		}
	}
}

func versionOf(grafana client.Object) string { return grafana.(*api.Grafana).Status.Version }

func (r *Reconciler) grafanaChanged(ctx context.Context, c kube.Change) {
	if !c.Initial && (c.GenerationChanged() || c.LabelsChanged() || kube.Changed(c, client.Object.GetAnnotations) || kube.Changed(c, versionOf)) {
		for _, user := range r.Kind.Using(ctx, []string{adapter.GrafanaFields}) {
			if slices.ContainsFunc(ownership.ClaimsOf(user), func(claim ownership.Claim) bool { return claim.Grafana == c.Name().String() }) {
				r.Recheck(client.ObjectKeyFromObject(user))
			}
		}
	}
	switch {
	case c.Initial:
	case c.GenerationChanged() || c.LabelsChanged():
		r.EnqueueForGrafana(ctx, c.Name())
	case kube.Changed(c, func(o client.Object) *api.MassRemoval { return o.(*api.Grafana).Status.MassRemoval }):
		for _, resource := range r.Kind.RemovingFrom(ctx, c.Name().String()) {
			r.enqueue(resource, kube.PriorityNew)
		}
	}
}

// EnqueueForGrafana enqueues every resource that may select a Grafana, or that has a claim on the
// same server. The Grafana's removalGuard also holds removals that go through another Grafana resource.
func (r *Reconciler) EnqueueForGrafana(ctx context.Context, grafana types.NamespacedName) {
	if !r.enqueuer.Started() {
		return
	}
	for _, resource := range r.Kind.List(ctx) {
		// A selector in any namespace may match the Grafana, if only to report that it may not be used.
		if resource.GetNamespace() == grafana.Namespace || resource.GetSyncSpec().InstanceSelector != nil ||
			slices.ContainsFunc(ownership.ClaimsOf(resource), func(c ownership.Claim) bool { return r.Pool.SameServer(c.Grafana, grafana.String()) }) {
			r.enqueue(resource, kube.PriorityResync)
		}
	}
}

// namespaceChanged enqueues a namespace's resources when its labels change, which decide allowedNamespaces, or when its deletion starts.
func (r *Reconciler) namespaceChanged(ctx context.Context, c kube.Change) {
	if !c.Initial && c.After != nil && (c.LabelsChanged() || kube.Terminating(c.After)) {
		for _, resource := range r.Kind.InNamespace(ctx, c.Name().Name) {
			r.enqueue(resource, kube.PriorityNew)
		}
	}
}

// setChanged moves a set's members to the set's new shard.
func (r *Reconciler) setChanged(ctx context.Context, c kube.Change) {
	if !c.Initial && c.LabelsChanged() {
		for _, member := range r.membersOf(ctx, c.Name()) {
			r.enqueue(member, kube.PriorityNew)
		}
	}
}

// membersOf goes by the set's name, since a restore changes its uid.
func (r *Reconciler) membersOf(ctx context.Context, set types.NamespacedName) []api.Resource {
	return slices.DeleteFunc(r.Kind.InNamespace(ctx, set.Namespace), func(resource api.Resource) bool {
		_, owner, isMember := members.SetOf(resource)
		return !isMember || owner != set
	})
}

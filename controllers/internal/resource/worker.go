package resource

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/claims"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/metrics"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/requeue"
)

// RunTask runs the latest task of a key, on a worker of the instance. It stores the
// result and enqueues the resource, whose next reconcile writes it to the status.
func (r *Reconciler) RunTask(ctx context.Context, i *instance.Instance, key instance.Key, down error) error {
	s := r.existingState(key.Resource)
	if s == nil {
		return adapter.ErrCancelled
	}
	target, t, before := s.takeTask(ctx, ownership.Target{Grafana: i.Name(), UID: key.UID})
	if t == nil {
		return adapter.ErrCancelled
	}

	request := converge.Request{
		Remote: r.Kind.Remote, Peers: claims.Peers{Cluster: r.Cluster, Sources: r.Sources, Pool: r.Pool, Kind: r.Kind, Self: key.Resource},
		Resource: key.Resource.String(), Writer: ownership.WriterOf(s.uid), Record: before,
		OtherHolders: r.OtherHolders,
		Cancelled:    func() bool { return s.isCancelled(target) },
	}
	var result converge.Result
	switch {
	case down != nil:
		result = converge.Failed(before, down)
	case t.sync != nil:
		request.UnchangedInList = t.repeated && i.UnchangedInList(key, r.Kind.Remote)
		request.ResourceVersion = i.ResourceVersion(key, r.Kind.Remote)
		result = r.sync(ctx, i.Session, key.Resource, s, t, request)
		result = r.syncTokens(ctx, i.Session, key.Resource, s, t, request, result)
		// An object that was renamed in place is missing under its former uid, which must not look like lost data.
		for _, former := range t.sync.replaces {
			if former.ID != 0 && former.ID == result.Record.ID && former.UID != result.Record.UID {
				i.Untrack(r.key(key.Resource, ownership.TargetOf(former)), r.Kind.Remote, former.UID)
			}
		}
	default:
		result = r.remove(ctx, i, key, t.removal, request)
	}
	// These end a task with no result. The target stays pending until its inputs change: by an edit,
	// a finished download or evaluation, or the first epoch of the instance that has replaced this one.
	if errors.Is(result.Err, adapter.ErrCancelled) || desired.IsAwaited(result.Err) || ctx.Err() != nil {
		return adapter.ErrCancelled
	}

	i.Track(key, instance.Object{
		Remote: r.Kind.Remote, UID: result.Record.UID, Exists: result.Exists, Held: result.Record.Held(),
		Summary: result.Summary, ResyncPeriod: t.resyncPeriod,
	})
	r.publishResult(ctx, &corev1.ObjectReference{
		APIVersion: api.GroupVersion.String(), Kind: r.Kind.Name,
		Namespace: key.Resource.Namespace, Name: key.Resource.Name, UID: s.uid, ResourceVersion: t.resourceVersion,
	}, before, result)
	r.enqueuer.Enqueue(key.Resource, r.storeResult(s, target, t, result, down != nil))
	return result.Err
}

// takeTask returns a target's queued task, or nil, and the record that the task starts from.
// A worker of an instance that has been replaced gets none, as the task may be meant for the new instance.
func (s *state) takeTask(ctx context.Context, target ownership.Target) (_ *targetState, queued *task, record api.InstanceStatus) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.find(target)
	if t == nil || ctx.Err() != nil {
		return nil, nil, record
	}
	if t.queued != nil && t.queued.sync != nil && !s.accepted.update(t.queued.sync) {
		t.cancel()
	}
	queued, t.queued = t.queued, nil
	return t, queued, t.record
}

// isCancelled is false if the target has only been given a newer task. Otherwise a stream of edits could keep every task from finishing.
func (s *state) isCancelled(t *targetState) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.inputs == taskInputs{}
}

// resourceFor returns the cached resource, or nil if it has been edited or deleted since the task was queued. That brings a newer task.
func (r *Reconciler) resourceFor(ctx context.Context, name types.NamespacedName, s *state, t *task) api.Resource {
	resource := r.Kind.New()
	if r.Cluster.Cache.Get(ctx, name, resource, client.UnsafeDisableDeepCopy) != nil ||
		resource.GetUID() != s.uid || resource.GetGeneration() != t.inputs.version.generation {
		return nil
	}
	return resource
}

// sync reads the resource's spec from the cache, and has converge make Grafana equal to the task's revision.
func (r *Reconciler) sync(ctx context.Context, session *adapter.Session, name types.NamespacedName, s *state, t *task, request converge.Request) converge.Result {
	resource := r.resourceFor(ctx, name, s, t)
	if resource == nil {
		return converge.Failed(request.Record, adapter.ErrCancelled)
	}
	request.Record.PendingFolderUID = "" // a sync that gets as far as the folder sets this again
	if r.Sources.IgnoreAppliers || resource.GetGeneration() != resource.GetSyncStatus().ObservedGeneration {
		request.Record.ReplacedBy = "" // a resource that someone still edits gives way only to a current verdict
	}
	if t.sync.folderErr != nil {
		return converge.Failed(request.Record, t.sync.folderErr)
	}

	spec, declaration := resource.GetSyncSpec(), r.Kind.Declare(resource)
	if err := checkAllowed(session, declaration); err != nil {
		return converge.Failed(request.Record, err)
	}
	syncTo := func(revision *desired.Revision) converge.Result {
		model := r.Loader.Model(&s.content, declaration, revision)
		want := converge.Want{
			Digest: revision.Digest, Seal: revision.Seal, Origin: revision.Origin(), Model: model.Load, Binder: model.Binder(),
			Folder: t.sync.folder, SetAccess: declaration.SetAccess, Adopt: spec.Adopt, DriftPolicy: spec.DriftPolicy,
			Replaces: t.sync.replaces, NoTakeover: t.sync.formerUID, FromSecret: revision.FromSecret(),
			// No list from before a sync-now request may be used.
			ListAge: min(t.resyncPeriod/2, time.Minute, time.Since(t.inputs.syncNow.At)),
		}
		if revision.SourceUID != "" {
			want.Source, want.SourceUID = revision.Source.Name, revision.SourceUID
		}
		return converge.Sync(ctx, session, request, want)
	}

	result := syncTo(t.sync.revision)
	// A sync can need a lost file before it has read the object, so Grafana is asked whether the object is missing.
	if declaration.Download != nil && request.Record.Held() && desired.IsContentGone(result.Err) {
		if exists, err := r.Kind.Remote.Exists(ctx, session, request.Record.UID); !exists && err == nil {
			result.Err = missingObjectError{result.Err}
		}
	}
	if !fault.Unfit(result.Err) || t.sync.fallback == nil {
		return result
	}

	// Content that Grafana can't take is treated like content that doesn't render: the last good version must stay, or be restored.
	request.Record = result.Record
	fallback := syncTo(t.sync.fallback)
	if fault.Transient(fault.Reason(fallback.Err)) && !fault.Unfit(fallback.Err) {
		return fallback
	}
	result = converge.Failed(fallback.Record, result.Err)
	result.Exists, result.Record.PendingFolderUID = fallback.Exists, request.Record.PendingFolderUID
	return result
}

func checkAllowed(session *adapter.Session, declaration adapter.Declaration) error {
	if declaration.AllowedOn == nil {
		return nil
	}
	g, err := session.GrafanaResource()
	if err != nil {
		return err
	}
	return declaration.AllowedOn(g)
}

// remove has converge delete, orphan or hand over the object.
func (r *Reconciler) remove(ctx context.Context, i *instance.Instance, key instance.Key, t *removalTask, request converge.Request) converge.Result {
	// An uninstall may have begun while the task was queued. That has no event, as the resource is terminating already.
	// Neither outcome is a failure of Grafana, so both have the reason of a removal that is under way.
	if uninstalling, err := r.Cluster.Uninstalling(ctx, t.uninstallKinds...); err != nil {
		return converge.Failed(request.Record, fault.New(api.ReasonRemoving, "%s", err))
	} else if uninstalling {
		return converge.Failed(request.Record, fault.New(api.ReasonRemoving, "Hashboard is being uninstalled"))
	}
	i.Untrack(key, r.Kind.Remote, request.Record.UID)
	result := converge.Remove(ctx, i.Session, request, t.Removal)
	if result.Err == nil {
		result.Record = ownership.Target{Grafana: i.Name(), UID: key.UID}.EmptyRecord()
	}
	return result
}

// missingObjectError is the failure of a sync that found the resource's object deleted, and lacked the file to restore it.
type missingObjectError struct{ error }

func (e missingObjectError) Unwrap() error { return e.error }

// publishResult puts a result in the log, the metrics and an Event.
func (r *Reconciler) publishResult(ctx context.Context, about *corev1.ObjectReference, before api.InstanceStatus, result converge.Result) {
	grafana, name := before.Name, about.Namespace+"/"+about.Name
	if result.Record != before {
		r.logger.V(1).Info("Task finished", "namespace", about.Namespace, "name", about.Name,
			"grafana", grafana, "uid", before.UID, "reason", result.Record.Reason, "message", result.Record.Message)
	}
	for _, change := range result.Tokens.Changes {
		r.Cluster.Event(about, corev1.EventTypeNormal, api.ReasonTokensChanged, "Grafana "+grafana+": "+change)
	}
	eventType := corev1.EventTypeWarning
	switch result.Event {
	case "":
		return
	case api.ReasonAdopted:
		eventType = corev1.EventTypeNormal
	case api.ReasonRemoved:
		if r.Cluster.NamespaceIsTerminating(ctx, about.Namespace) {
			// A namespace that is being deleted takes no Events.
			r.Cluster.ReportRemoval(kube.ParseName(grafana), name+": "+result.Note)
			return
		}
		eventType = corev1.EventTypeNormal
		r.logger.Info("Removed from Grafana", "namespace", about.Namespace, "name", about.Name, "grafana", grafana, "note", result.Note)
	case api.ReasonSharedOwnerID:
		r.Cluster.GrafanaEvent(kube.ParseName(grafana), eventType, result.Event, result.Note)
	case api.ReasonDriftCorrected:
		metrics.DriftCorrections.WithLabelValues(r.Kind.Name, grafana).Inc()
	}
	r.Cluster.Event(about, eventType, result.Event, "Grafana "+grafana+": "+result.Note)
}

// storeResult puts a task's result in the target's state, and returns the priority of the reconcile that reports it.
func (r *Reconciler) storeResult(s *state, t *targetState, done *task, result converge.Result, instanceDown bool) (priority int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := t.record
	if waitsForAnother(result.Record) && !waitsForAnother(before) {
		t.conflictSince = time.Now()
	}
	t.record, t.err, t.recordVersion, t.recordSyncNow = result.Record, result.Err, done.inputs.version, done.inputs.syncNow
	if done.sync != nil && result.Err == nil {
		s.accepted.record(done.sync)
	}

	// A task that is queued for the same version would find nothing changed, so this one counts.
	if result.Err == nil && result.Record.Held() && result.Record != before && t.inputs.version == done.inputs.version && !t.changedAt.IsZero() {
		metrics.SyncLatency.WithLabelValues(r.Kind.Name).Observe(time.Since(t.changedAt).Seconds())
		t.changedAt = time.Time{}
	}

	// The target stays pending if a newer task was queued while this one ran.
	if t.inputs == done.inputs && t.queued == nil {
		due := requeue.Deadline{At: result.Tokens.Due}
		due.NoLaterThan(time.Now().Add(t.retries.next(cmp.Or(result.Err, result.Missing), instanceDown, resyncWait(done.resyncPeriod, done.repeated))))
		t.pending, t.due = false, due.At
		if result.Err == nil {
			t.changedAt = time.Time{}
		}
	}
	if t.isEdit {
		return kube.PriorityEdit
	}
	return kube.PriorityNew
}

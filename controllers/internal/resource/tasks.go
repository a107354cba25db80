package resource

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/removal"
)

// task is one sync or one removal of one target. It is plain data, and holds neither the resource nor its content.
type task struct {
	inputs taskInputs
	// repeated means that the task before had the same inputs, so this is a resync or a retry.
	repeated     bool
	resyncPeriod time.Duration
	// resourceVersion is for the Events about the resource.
	resourceVersion string

	// Exactly one of these is set.
	sync    *syncTask
	removal *removalTask
}

type removalTask struct {
	converge.Removal
	// uninstallKinds has the kinds whose CRDs must still be installed.
	uninstallKinds []string
}

type syncTask struct {
	revision *desired.Revision
	// currentAt is when the revision was found to be the current one. It is zero for the last good revision.
	currentAt time.Time
	// fallback is the last good revision, which is written if Grafana can't take the other. It may be nil.
	fallback  *desired.Revision
	folder    folders.Ref
	folderErr error
	// replaces has the records of the resource's former uids on this Grafana.
	replaces []api.InstanceStatus
	// formerUID means that this target is itself such a former uid.
	formerUID bool
}

// taskInputs is all that a task's result depends on, apart from Grafana. A task is queued when these change, or when it is due.
type taskInputs struct {
	version version
	// folder describes a sync's folder, or why there is none.
	folder   string
	epoch    uint64
	rechecks int64
	syncNow  kube.SyncNow
	// These two are set for a removal.
	removingSince  time.Time
	deletionPolicy api.DeletionPolicy
}

// version tells one state of a resource's spec and content from another.
type version struct {
	generation   int64
	digest, seal string
}

// wantedVersion is zero if the resource has no content.
func (s *scope) wantedVersion() version {
	if revision := s.content.Wanted(); revision != nil {
		return version{s.resource.GetGeneration(), revision.Digest, revision.Seal}
	}
	return version{}
}

func (r *Reconciler) key(name types.NamespacedName, target ownership.Target) instance.Key {
	return instance.Key{Kind: r.Kind.Name, Resource: name, UID: target.UID}
}

// queueTasks queues a task for each claim that needs one, and cancels the tasks that are no longer needed.
func (r *Reconciler) queueTasks(ctx context.Context, s *scope, p plan) {
	s.state.lastChange.CompareAndSwap(s.change, nil)
	for _, claim := range p {
		i := r.Pool.Get(claim.Grafana)
		if i == nil || i.State().Epoch == 0 {
			continue // this Grafana has not been probed yet, and its first probe enqueues the resource
		}
		t := &task{
			inputs:       taskInputs{epoch: i.State().Epoch, rechecks: s.state.rechecks.Load(), syncNow: s.state.syncNow},
			resyncPeriod: r.resyncPeriod(s.resource), resourceVersion: s.resource.GetResourceVersion(),
		}
		switch {
		case claim.wanted:
			t.sync = r.newSyncTask(ctx, s, p, claim, s.content.Wanted())
		case claim.removal.action == removal.Remove && claim.removal.epoch == t.inputs.epoch:
			t.removal = r.newRemovalTask(s, p, claim)
			t.inputs.removingSince, t.inputs.deletionPolicy = claim.RemovingSince.Time, t.removal.Policy
		case keepsLastGood(s, p, claim.Target):
			t.sync = r.newSyncTask(ctx, s, p, claim, s.content.LastGood)
		default:
			s.state.cancelTask(claim.Target)
			continue
		}
		if t.sync != nil {
			t.inputs.version, t.inputs.folder = s.wantedVersion(), fmt.Sprint(t.sync.folder.UID, t.sync.folderErr)
		}
		r.queueTask(s, i, claim.Target, t)
	}

	awaitsResult := func(c plannedClaim) bool {
		return c.wanted && s.state.snapshot(c.Target).recordVersion != s.wantedVersion()
	}
	if !slices.ContainsFunc(p, awaitsResult) && !s.state.anyTarget(func(t *targetState) bool { return t.pending }) {
		r.Loader.TasksEnded(&s.state.content)
	}
}

// keepsLastGood reports that a former uid holds the last good version, and has
// to be kept in sync because the object with the new uid can't be written.
func keepsLastGood(s *scope, p plan, target ownership.Target) bool {
	if good := s.content.LastGood; good == nil || good.UID != target.UID || !s.state.snapshot(target).record.Held() {
		return false
	}
	replacement, ok := p.wantedOn(target.Grafana)
	return ok && s.state.snapshot(replacement).err != nil
}

func (r *Reconciler) newSyncTask(ctx context.Context, s *scope, p plan, claim plannedClaim, revision *desired.Revision) *syncTask {
	t := &syncTask{revision: revision, formerUID: !claim.wanted}
	if revision == s.content.Current {
		t.currentAt = s.now
	}
	t.folder, t.folderErr = r.folderOn(ctx, s, claim.Grafana)
	if good := s.content.LastGood; good != nil && good != revision && good.UID == revision.UID {
		t.fallback = good
	}
	for _, other := range p {
		if other.Grafana == claim.Grafana && other.RemovingSince != nil && other.UID != claim.UID {
			t.replaces = append(t.replaces, s.state.snapshot(other.Target).record)
		}
	}
	return t
}

func (r *Reconciler) newRemovalTask(s *scope, p plan, claim plannedClaim) *removalTask {
	t := &removalTask{converge.Removal{Policy: s.resource.GetSyncSpec().DeletionPolicy, Cause: claim.removal.cause}, r.uninstallKinds(s.resource)}
	if replacement, ok := p.wantedOn(claim.Grafana); ok {
		t.Keep = s.state.snapshot(replacement).record.UID
	}
	return t
}

// queueTask stores a task and queues its key, unless the target's latest task has the same inputs and is not due again.
func (r *Reconciler) queueTask(s *scope, i *instance.Instance, target ownership.Target, next *task) {
	s.state.mu.Lock()
	defer s.state.mu.Unlock()
	t := s.state.ensure(target)
	next.repeated = t.inputs == next.inputs
	switch {
	case next.repeated && t.pending:
		if t.queued != nil {
			// The queued task keeps its place, and gets the details that have changed since.
			next.repeated, t.queued = t.queued.repeated, next
		}
		return
	case next.repeated && s.now.Before(t.due):
		s.next.NoLaterThan(t.due)
		return
	case !next.repeated:
		t.retries = retries{}
	}

	cause := changeBehind(s.change, t.inputs.version, next.inputs.version, s.now)
	// A kind that others refer to goes ahead of them.
	priority := taskPriority(t, next.inputs, cause) - r.Kind.Depth
	if !t.inputs.removingSince.Equal(next.inputs.removingSince) {
		t.removalBegan = s.now
	}
	if !t.pending {
		t.pendingSince, t.isEdit = s.now, false
	}
	if !cause.at.IsZero() {
		t.changedAt = cause.at
	}
	t.inputs, t.queued, t.pending, t.isEdit = next.inputs, next, true, t.isEdit || cause.isEdit

	size := 0
	if next.sync != nil {
		size = next.sync.revision.Size
	}
	i.Enqueue(r.key(s.name, target), priority, size, r.Kind.Lock)
}

// changeBehind returns the change that a task is for, or zero for a resync. Other content counts as an edit even if
// no event has been recorded for it: a download has no event, and a reconcile can see a change before its event is handled.
func changeBehind(recorded *change, before, after version, now time.Time) change {
	switch {
	case recorded != nil:
		return *recorded
	case before != after && before.digest != "" && after.digest != "":
		return change{at: now, isEdit: true}
	}
	return change{}
}

func taskPriority(t *targetState, next taskInputs, cause change) int {
	alreadySynced := t.recordVersion == next.version && next.removingSince.IsZero()
	askedFor := t.inputs.rechecks != next.rechecks || t.inputs.syncNow != next.syncNow
	switch {
	case alreadySynced && !askedFor:
		return kube.PriorityResync
	case cause.isEdit:
		return kube.PriorityEdit
	}
	return kube.PriorityNew
}

func (r *Reconciler) resyncPeriod(resource api.Resource) time.Duration {
	if period := resource.GetSyncSpec().ResyncPeriod.Or(0); period > 0 {
		return max(period, time.Second)
	}
	return r.Options.ResyncPeriod
}

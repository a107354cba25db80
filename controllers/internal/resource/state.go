package resource

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/ownership"
)

// state is what the reconciler remembers about a resource between reconciles, and shares
// with the workers. Losing it, as in a restart, costs one read from Grafana and one download.
type state struct {
	uid types.UID

	// Only reconciles write these, and reconciles of one resource never overlap. Workers read only the atomic fields of content.
	content desired.State
	syncNow kube.SyncNow
	// writtenVersion is the resourceVersion after our last write. A cached copy from before that is not reconciled.
	writtenVersion uint64

	// rechecks counts the requests to sync again although the content is the same.
	rechecks atomic.Int64
	// lastChange is the latest change to the resource or its sources, until tasks are queued for it.
	lastChange atomic.Pointer[change]

	mu sync.Mutex
	// targets is a slice because most resources have one target, and the smallest map has room for eight.
	targets  []*targetState
	accepted accepted
}

// change is when the operator saw a change that Grafana should get.
type change struct {
	at time.Time
	// isEdit is false for a new resource. There may be thousands of those, and edits go ahead of them.
	isEdit bool
}

// targetState has the latest task and the latest result for one uid on one Grafana.
type targetState struct {
	target ownership.Target

	// inputs are those of the latest task, and zero if it was cancelled. queued is that task, until a worker takes it.
	inputs taskInputs
	queued *task
	// pending is true from when a task is queued until it is cancelled or its result is stored.
	pending      bool
	pendingSince time.Time
	isEdit       bool
	// changedAt is when the operator saw the change that Grafana has yet to accept.
	changedAt time.Time
	// removalBegan is when this process first tried the removal.
	removalBegan time.Time

	// record and err are the result of the last task that ended.
	record api.InstanceStatus
	err    error
	// recordVersion is what that task synced, and zero for a removal. recordSyncNow is the sync-now request that it served.
	recordVersion version
	recordSyncNow kube.SyncNow
	// conflictSince is when the target was first found to wait for another resource.
	conflictSince time.Time

	// due is when the task is repeated if its inputs stay the same.
	due     time.Time
	retries retries
}

// cancel keeps a queued task from starting, and a running one from starting another write.
func (t *targetState) cancel() { t.inputs, t.queued, t.pending = taskInputs{}, nil, false }

// removalFailed tells a removal's error from an error that is left over from a sync.
func (t *targetState) removalFailed() bool { return t.err != nil && t.recordVersion == version{} }

// stateOf returns a resource's state. For a resource that has none, it starts from the status.
func (r *Reconciler) stateOf(resource api.Resource) *state {
	name := client.ObjectKeyFromObject(resource)
	known := r.existingState(name)
	if known != nil && known.uid == resource.GetUID() {
		return known
	}

	status := resource.GetSyncStatus().DeepCopy()
	fresh := &state{uid: resource.GetUID()}
	fresh.content.Choices = status.Choices
	for _, record := range status.Instances {
		t := fresh.ensure(ownership.TargetOf(record))
		t.record = record
		if record.Reason == api.ReasonSynced || record.Reason == api.ReasonDrifted {
			t.recordVersion = version{status.ObservedGeneration, record.Digest, record.Seal}
		}
	}
	if known != nil {
		fresh.lastChange.Store(known.lastChange.Load())
		r.forget(name)
	}
	r.states.Store(name, fresh)
	return fresh
}

func (r *Reconciler) existingState(name types.NamespacedName) *state {
	known, _ := r.states.Load(name)
	s, _ := known.(*state)
	return s
}

// recordChange gives a resource that has not been reconciled yet an empty state, which carries the change to its first reconcile.
func (r *Reconciler) recordChange(name types.NamespacedName, isEdit bool) {
	known, _ := r.states.LoadOrStore(name, &state{})
	known.(*state).lastChange.Store(&change{time.Now(), isEdit})
}

// forget drops a resource's state and cancels its tasks. It also stops the tracking of
// its objects, which would look like lost data once another shard has removed them.
func (r *Reconciler) forget(name types.NamespacedName) {
	s := r.existingState(name)
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.targets {
		t.cancel()
		if i := r.Pool.Get(t.target.Grafana); i != nil && t.record.Held() {
			i.Untrack(r.key(name, t.target), r.Kind.Remote, t.record.UID)
		}
	}
	r.Loader.Forget(&s.content)
	r.states.Delete(name)
}

// find returns nil for an unknown target. It needs the lock held, as does ensure.
func (s *state) find(target ownership.Target) *targetState {
	if i := slices.IndexFunc(s.targets, func(t *targetState) bool { return t.target == target }); i >= 0 {
		return s.targets[i]
	}
	return nil
}

func (s *state) ensure(target ownership.Target) *targetState {
	t := s.find(target)
	if t == nil {
		t = &targetState{target: target, record: target.EmptyRecord()}
		s.targets = append(s.targets, t)
	}
	return t
}

// snapshot returns a copy of a target's state.
func (s *state) snapshot(target ownership.Target) *targetState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return new(*s.ensure(target))
}

// anyTarget reports whether the state of any target satisfies test.
func (s *state) anyTarget(test func(*targetState) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.targets, test)
}

func (s *state) cancelTask(target ownership.Target) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ensure(target).cancel()
}

func (s *state) cancelTasks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.targets {
		t.cancel()
	}
}

// keepOnly drops the targets that are not in the plan, and cancels their tasks.
func (s *state) keepOnly(p plan) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.targets = slices.DeleteFunc(s.targets, func(t *targetState) bool {
		dropped := !slices.ContainsFunc(p, func(c plannedClaim) bool { return c.Target == t.target })
		if dropped {
			t.cancel()
		}
		return dropped
	})
}

package controllers

import (
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/ownership"
)

// memory is what the loop keeps about a resource between passes. Losing it costs
// one look at Grafana and one download.
type memory struct {
	// Passes of one resource never overlap, so these need no lock.
	uid       types.UID
	written   uint64
	choices   []api.Choice
	rendering *rendering
	// fetch is nil for a resource that downloads nothing.
	fetch       *fetch
	syncRequest syncRequest
	// wantsFreshDownload holds a sync-now request until a pass gets as far as the download.
	wantsFreshDownload bool
	// adjustments keeps the result of adjustmentsOf for one fingerprint, so an unchanged pass reads no layer.
	adjustments struct{ inputs, hash string }

	// doubts counts the reasons, other than its own content, to look at Grafana again.
	doubts atomic.Int64
	// news is the latest change to the resource or its sources, until its visits are queued.
	news atomic.Pointer[news]

	mu sync.Mutex
	// visits is no map, as most resources have one place and the smallest map has room for eight.
	visits []*visit
}

// news is a change that the operator has seen.
type news struct {
	at time.Time
	// urgent tells an edit from a new resource, of which there may be thousands.
	urgent bool
}

// newsOf adds the changes that no event has told of: a download's, and one that a pass read ahead of its event.
func newsOf(told *news, before, after declared, now time.Time) news {
	switch {
	case told != nil:
		return *told
	case before != after && before.digest != "" && after.digest != "":
		return news{at: now, urgent: true}
	default:
		return news{}
	}
}

func (r *resourceReconciler) memoryOf(resource api.Resource) *memory {
	name := client.ObjectKeyFromObject(resource)
	known := r.remembered(name)
	if known != nil && known.uid == resource.GetUID() {
		return known
	}

	status := resource.GetSyncStatus().DeepCopy()
	m := &memory{uid: resource.GetUID(), choices: status.Choices}
	for _, record := range status.Instances {
		v := m.ensureVisit(ownership.TargetOf(record))
		v.record = record
		if record.Reason == api.ReasonSynced || record.Reason == api.ReasonDrifted {
			v.answers = declared{status.ObservedGeneration, record.Digest, record.Seal}
		}
	}
	if known != nil {
		m.news.Store(known.news.Load())
		r.forget(name)
	}
	r.memories.Store(name, m)
	return m
}

func (r *resourceReconciler) remembered(name types.NamespacedName) *memory {
	known, _ := r.memories.Load(name)
	m, _ := known.(*memory)
	return m
}

func (r *resourceReconciler) forget(name types.NamespacedName) {
	if m := r.remembered(name); m != nil {
		m.cancelVisits()
		r.dismiss(name, m)
		r.models.release(m.rendering)
		r.memories.Delete(name)
	}
}

// dismiss stops the instances from watching over a resource's objects. Once another
// shard has removed them, they would be taken for lost data.
func (r *resourceReconciler) dismiss(name types.NamespacedName, m *memory) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, v := range m.visits {
		if i := r.pool.Get(parseName(v.place.Grafana)); i != nil && v.record.Held() {
			i.Dismiss(r.kind.Remote, v.record.UID)
			i.Enrol(r.kind.Remote, r.jobKey(name, v.place), instance.Enrolment{})
		}
	}
}

// wake asks for a pass. That visits Grafana only if something it depends on has changed.
func (r *resourceReconciler) wake(name types.NamespacedName, priority int) {
	if priority == priorityEdit {
		r.tell(name, news{at: time.Now(), urgent: true})
	}
	r.ring(name, priority)
}

// tell gives a resource that has had no pass yet a blank memory, to carry the news to its first.
func (r *resourceReconciler) tell(name types.NamespacedName, latest news) {
	known, _ := r.memories.LoadOrStore(name, &memory{})
	known.(*memory).news.Store(&latest)
}

// recheck asks for a pass that does visit Grafana.
func (r *resourceReconciler) recheck(name types.NamespacedName) {
	if m := r.remembered(name); m != nil {
		m.doubts.Add(1)
	}
	r.ring(name, priorityNew)
}

// wrote and isAheadOf keep a pass from acting on a cached copy from before its own last write.
func (m *memory) wrote(resource api.Resource) { m.written = versionOf(resource) }

func (m *memory) isAheadOf(resource api.Resource) bool { return versionOf(resource) < m.written }

func versionOf(resource client.Object) uint64 {
	version, _ := strconv.ParseUint(resource.GetResourceVersion(), 10, 64) // always a number
	return version
}

package removal

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/requeue"
)

// Object identifies an object in a Grafana by the kind of its resource and the uid that the resource declares.
type Object struct{ Kind, UID string }

// Pending is a removal that counts towards a mass removal.
type Pending struct {
	Cause Cause
	// Since is when the removal began to wait, and ResourceCreated when its resource was created.
	Since, ResourceCreated time.Time
	ResourceDeleted        bool
}

// Inventory is what the cluster's resources hold in one Grafana.
type Inventory struct {
	// Resources has the creation time of each resource with an object in the Grafana. Resources are counted instead
	// of objects, because a resource that changes its uid has two objects for a while, and a change of every uid
	// would look like the loss of only half.
	Resources []time.Time
	// Wanted has the objects that a resource holds and still declares.
	Wanted  sets.Set[Object]
	Pending map[Object]Pending
}

const (
	// applySpread is how far apart the resources of one apply may be created and still count as equally old.
	applySpread = 5 * time.Second
	// pruneLag is how long after an apply its prune may come. Argo CD can wait for resources to be healthy in between.
	pruneLag = 10 * time.Minute
)

// countEstablished counts the resources, except those created by the apply that caused the pending removals. A commit
// that renames every resource and uid creates as many as it prunes, and counting the new ones would hide the loss.
func (i Inventory) countEstablished() (count int) {
	var first requeue.Deadline
	var youngest time.Time
	for _, pending := range i.Pending {
		first.NoLaterThan(pending.Since)
		if pending.ResourceCreated.After(youngest) {
			youngest = pending.ResourceCreated
		}
	}
	for _, created := range i.Resources {
		if first.At.IsZero() || !created.After(youngest.Add(applySpread)) || created.Before(first.At.Add(-pruneLag)) {
			count++
		}
	}
	return count
}

// Mass is a Grafana's status.massRemoval, in a form that is easy to change.
type Mass struct {
	ChangedAt         time.Time
	NeedsConfirmation bool
	Entries           map[Object]Entry
}

// Entry is the state of one object in a Mass.
type Entry struct{ ResourceDeleted, Approved bool }

// ReadMass reads a status, which may be nil.
func ReadMass(status *api.MassRemoval) Mass {
	m := Mass{Entries: map[Object]Entry{}}
	if status != nil {
		m.ChangedAt, m.NeedsConfirmation = status.ChangedAt.Time, status.NeedsConfirmation
		for _, group := range status.Objects {
			for _, uid := range group.UIDs {
				m.Entries[Object{group.Kind, uid}] = Entry{group.ResourceDeleted, group.Approved}
			}
		}
	}
	return m
}

// Status returns nil if nothing is listed.
func (m Mass) Status() *api.MassRemoval {
	if len(m.Entries) == 0 {
		return nil
	}
	status := &api.MassRemoval{ChangedAt: metav1.NewTime(m.ChangedAt), NeedsConfirmation: m.NeedsConfirmation}
	for _, object := range m.Where(func(Entry) bool { return true }) {
		entry := m.Entries[object]
		i := slices.IndexFunc(status.Objects, func(g api.RemovalGroup) bool {
			return g.Kind == object.Kind && entry == Entry{g.ResourceDeleted, g.Approved}
		})
		if i < 0 {
			i = len(status.Objects)
			status.Objects = append(status.Objects, api.RemovalGroup{Kind: object.Kind, ResourceDeleted: entry.ResourceDeleted, Approved: entry.Approved})
		}
		status.Objects[i].UIDs = append(status.Objects[i].UIDs, object.UID)
	}
	return status
}

// StateOf looks an object up in a status, for a resource that is or isn't being deleted.
func StateOf(status *api.MassRemoval, object Object, resourceDeleted bool) State {
	for _, group := range cmp.Or(status, &api.MassRemoval{}).Objects {
		switch _, listed := slices.BinarySearch(group.UIDs, object.UID); {
		case !listed || group.Kind != object.Kind:
		case group.ResourceDeleted && resourceDeleted:
			return Delegated
		case group.Approved:
			return Approved
		default:
			return Held
		}
	}
	return Unlisted
}

// Where returns the objects whose entries pass a test, sorted by kind and uid.
func (m Mass) Where(test func(Entry) bool) []Object {
	objects := slices.DeleteFunc(slices.Collect(maps.Keys(m.Entries)), func(o Object) bool { return !test(m.Entries[o]) })
	slices.SortFunc(objects, func(a, b Object) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.UID, b.UID)) })
	return objects
}

// Held returns the objects that wait for approval.
func (m Mass) Held() []Object { return m.Where(func(e Entry) bool { return !e.Approved }) }

// Confirmation returns the annotation value that approves the held objects. It depends on those objects and on
// ChangedAt, so an annotation that is left in place cannot approve a later removal.
func (m Mass) Confirmation() string {
	parts := []string{strconv.FormatInt(m.ChangedAt.Unix(), 10)}
	for _, object := range m.Held() {
		parts = append(parts, object.Kind, object.UID)
	}
	return "objects-" + render.DeriveUID(parts...)[:8]
}

// Batch counts the removals that are not approved, including listed objects whose resources are already gone.
func (m Mass) Batch(inventory Inventory) Batch {
	batch := Batch{Total: inventory.countEstablished()}
	for object := range inventory.Pending {
		if !m.Entries[object].Approved {
			batch.Size++
		}
	}
	for object, entry := range m.Entries {
		if _, pending := inventory.Pending[object]; entry.ResourceDeleted && !pending && !inventory.Wanted.Has(object) {
			if batch.Total++; !entry.Approved {
				batch.Size++
			}
		}
	}
	return batch
}

// Policy holds the settings for mass removals, from the Grafana resource and the operator's options.
type Policy struct {
	Guarded bool
	// Confirmation is the value of the confirm-removal annotation.
	Confirmation string
	// Delay is how long a mass removal waits without a guard.
	Delay time.Duration
	// SettledAt becomes the SettledAt of the Batch.
	SettledAt time.Time
}

// Update drops the entries that are declared again or gone, adds the removals that Decide holds, and approves those
// that are confirmed or have waited long enough. It returns when to call it again, or the zero time.
func (m *Mass) Update(inventory Inventory, policy Policy, now time.Time) time.Time {
	for object, entry := range m.Entries {
		switch pending, isPending := inventory.Pending[object]; {
		case inventory.Wanted.Has(object):
			// A revert is in progress, so the delay restarts to give the other objects time to be reverted too.
			delete(m.Entries, object)
			m.ChangedAt = now.Truncate(time.Second)
		case isPending:
			m.Entries[object] = Entry{pending.ResourceDeleted, entry.Approved}
		case !entry.ResourceDeleted:
			delete(m.Entries, object)
		}
	}

	var next requeue.Deadline
	batch := m.Batch(inventory)
	batch.SettledAt = policy.SettledAt
	for object, pending := range inventory.Pending {
		if _, listed := m.Entries[object]; listed {
			continue
		}
		switch decision := Decide(Facts{Cause: pending.Cause, Since: pending.Since, Batch: batch, Guarded: policy.Guarded}, now); decision.Action {
		case Hold:
			m.Entries[object], m.ChangedAt = Entry{ResourceDeleted: pending.ResourceDeleted}, now.Truncate(time.Second)
		case Wait:
			next.NoLaterThan(decision.Until)
		}
	}

	held := m.Held()
	m.NeedsConfirmation = len(held) > 0 && (m.NeedsConfirmation || policy.Guarded)
	switch due := m.ChangedAt.Add(policy.Delay); {
	case len(held) == 0:
	case policy.Confirmation == m.Confirmation(), !m.NeedsConfirmation && !now.Before(due):
		for _, object := range held {
			m.Entries[object] = Entry{m.Entries[object].ResourceDeleted, true}
		}
		m.NeedsConfirmation = false
	case !m.NeedsConfirmation:
		next.NoLaterThan(due)
	}
	return next.At
}

package claims

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Unreconciled holds the resources of one kind that have not yet had a reconcile that stored their claims.
// Any of them may turn out to want the uid of a resource that is being deleted, so removals wait for them.
type Unreconciled struct {
	// resources maps each name to its entry.
	resources sync.Map
}

type entry struct {
	since time.Time
	// failing means that the resource's reconciles fail, so it may never store its claims.
	failing bool
}

// Add is for a resource that the watch shows for the first time.
func (u *Unreconciled) Add(name types.NamespacedName) {
	u.resources.Store(name, entry{since: time.Now()})
}

// Remove is for a resource that has stored its claims, or that will not store any.
func (u *Unreconciled) Remove(name types.NamespacedName) { u.resources.Delete(name) }

// MarkFailing makes a resource delay only the removals in its own namespace, so that one tenant can't delay another's.
func (u *Unreconciled) MarkFailing(name types.NamespacedName) {
	if known, found := u.resources.Load(name); found {
		u.resources.Store(name, entry{known.(entry).since, true})
	}
}

// AddedAt returns when a resource was added, or the zero time if it is not unreconciled.
func (u *Unreconciled) AddedAt(name types.NamespacedName) time.Time {
	known, _ := u.resources.Load(name)
	added, _ := known.(entry)
	return added.since
}

// Delays reports whether a removal in this namespace has any resource to wait for.
func (u *Unreconciled) Delays(namespace string) (found bool) {
	u.resources.Range(func(name, known any) bool {
		found = !known.(entry).failing || name.(types.NamespacedName).Namespace == namespace
		return !found
	})
	return found
}

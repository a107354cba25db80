package controllers

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// newcomers are the resources that have not had a pass that got as far as their claims.
// Any of them may turn out to be the successor of a resource that is being deleted.
type newcomers struct {
	// names maps each to its newcomer.
	names sync.Map
}

type newcomer struct {
	seen time.Time
	// failing means that its passes fail, so it may never say what it wants.
	failing bool
}

func (n *newcomers) add(name types.NamespacedName)    { n.names.Store(name, newcomer{seen: time.Now()}) }
func (n *newcomers) remove(name types.NamespacedName) { n.names.Delete(name) }

func (n *newcomers) noteFailure(name types.NamespacedName) {
	if known, found := n.names.Load(name); found {
		n.names.Store(name, newcomer{known.(newcomer).seen, true})
	}
}

func (n *newcomers) cameWithin(name types.NamespacedName, period time.Duration) bool {
	known, found := n.names.Load(name)
	return found && time.Since(known.(newcomer).seen) < period
}

// concern reports whether a removal in this namespace has a newcomer to wait for.
// One that is failing delays only its own namespace.
func (n *newcomers) concern(namespace string) (found bool) {
	n.names.Range(func(name, known any) bool {
		found = !known.(newcomer).failing || name.(types.NamespacedName).Namespace == namespace
		return !found
	})
	return found
}

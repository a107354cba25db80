// Package converge makes one target in one Grafana equal to what a resource declares. It has
// the rules that every kind shares: ownership, adoption, drift and hand-over.
package converge

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
)

// Rival is another resource that wants the same uid in the same Grafana and organisation.
type Rival struct {
	// Resource is namespace/name.
	Resource string
	Owner    string
	Record   api.InstanceStatus
}

// HolderState is what has become of the resource that a mark names.
type HolderState int

// The states of a holder.
const (
	// HolderNotAllowed is deleted or no longer claims the uid, and its namespace may no longer write to this Grafana.
	HolderNotAllowed HolderState = iota
	// HolderGone is deleted or no longer claims the uid, and did not hand the object over. It may return, as after a reinstall.
	HolderGone
	// HolderDeleting is being deleted, and has not yet removed the object or handed it over.
	HolderDeleting
	// HolderRemoving now declares another uid or Grafana, and has not yet removed the object or handed it over.
	HolderRemoving
	// HolderWants still declares the uid.
	HolderWants
)

// Peers answers questions about the other resources of a kind.
type Peers interface {
	// Rivals returns the other resources that want uid, oldest first.
	Rivals(ctx context.Context, s *adapter.Session, uid string) ([]Rival, error)
	// Holder says whether a resource still wants uid. If that is unknown, it returns HolderWants.
	Holder(ctx context.Context, s *adapter.Session, resource, uid string) (HolderState, error)
	// IsLocal reports whether owner is a Grafana resource of this cluster for the same endpoint.
	IsLocal(s *adapter.Session, owner string) bool
}

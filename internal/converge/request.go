package converge

import (
	"context"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/ownership"
)

// Request names one resource and one of its targets.
type Request struct {
	Remote adapter.Remote
	Peers  Peers
	// OtherHolders, if set, finds the resources of other kinds that hold objects of this one.
	OtherHolders adapter.FindHolder
	// Resource is namespace/name.
	Resource string
	// Writer is what the resource puts in a mark's Writer.
	Writer string
	// Record is the target's entry in the status, as the last task left it. It always has the Grafana's name and the uid.
	Record api.InstanceStatus
	// UnchangedInList means that the drift scan shows the object unchanged since Record, so it need not be read.
	UnchangedInList bool
	// ResourceVersion, if set, is that of the object that Record describes. An edit is then saved without a read.
	ResourceVersion string
	// Cancelled, if set, reports that the task is no longer wanted, as when another shard has taken the resource.
	Cancelled func() bool
}

// stillWanted is called after a read, because the read may already show a write by the shard that has taken over.
func (req Request) stillWanted() error {
	if req.Cancelled != nil && req.Cancelled() {
		return adapter.ErrCancelled
	}
	return nil
}

func (req Request) uid() string { return ownership.TargetOf(req.Record).UID }

// Want is what a resource declares. Model is called only when the content has to be written or compared.
type Want struct {
	Digest, Seal      string
	Source, SourceUID string
	Origin            string
	Model             func(context.Context) (adapter.Model, error)
	Binder            adapter.Binder
	SetAccess         adapter.AccessSetter
	// FromSecret means that a Secret supplies some of the content.
	FromSecret bool

	Folder folders.Ref
	// ListAge is how old a list of folders or datasources may be.
	ListAge time.Duration

	Adopt       bool
	DriftPolicy api.DriftPolicy
	// Replaces has the records of the resource's targets on this Grafana that are being removed.
	Replaces []api.InstanceStatus
	// NoTakeover is set for a target that is being removed. The sync then maintains the object but does not take it from
	// anyone, or two resources that are both giving up the uid would take it from each other for ever.
	NoTakeover bool
}

func (w Want) replaces(uid string) bool {
	return slices.ContainsFunc(w.Replaces, func(record api.InstanceStatus) bool { return ownership.TargetOf(record).UID == uid })
}

func (w Want) toleratesDrift() bool {
	return w.DriftPolicy == api.DriftReport || w.DriftPolicy == api.DriftIgnore
}

// Rival is another resource that wants the same uid in the same Grafana and organisation.
type Rival struct {
	// Resource is namespace/name.
	Resource string
	Owner    string
	Record   api.InstanceStatus
	Verdicts applier.Verdicts
	// Adopt is its spec.adopt.
	Adopt bool
}

// HolderState is what has become of the resource that a mark names.
type HolderState int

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
	// Verdicts says whether Argo CD or Flux still wants a resource.
	Verdicts(ctx context.Context, resource string) applier.Verdicts
	// IsLocal reports whether owner is a Grafana resource of this cluster for the same endpoint.
	IsLocal(s *adapter.Session, owner string) bool
}

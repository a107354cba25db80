package converge

import (
	"context"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/ownership"
)

// Request is a resource at one place.
type Request struct {
	Remote adapter.Remote
	Peers  Peers
	// Resource is namespace/name.
	Resource string
	// Writer is what the resource puts in a mark's Writer.
	Writer string
	// Record is what the last visit found. It always names the place.
	Record api.InstanceStatus
	// UnchangedInList means that lists show the object unchanged since Record, so it need not be read.
	UnchangedInList bool
	// Cancelled, if set, reports that the work is no longer wanted, as when another shard has taken the resource.
	Cancelled func() bool
}

// These are the adapter's errors that callers of Sync and Remove test for.
var (
	ErrCancelled     = adapter.ErrCancelled
	ErrKeepsChanging = adapter.ErrKeepsChanging
)

// stillWanted is asked after a read, which may already show the work of whoever has taken over.
func (req Request) stillWanted() error {
	if req.Cancelled != nil && req.Cancelled() {
		return ErrCancelled
	}
	return nil
}

func (req Request) uid() string { return ownership.TargetOf(req.Record).UID }

// Want is what a resource declares. The model is loaded only to be written or compared.
type Want struct {
	Digest, Seal      string
	Source, SourceUID string
	Origin            string
	Model             func(context.Context) (adapter.Model, error)
	Size              int
	Binder            adapter.Binder
	SetAccess         adapter.AccessSetter

	Folder folders.Ref
	// ListAge is how old a list of folders or datasources may be.
	ListAge time.Duration

	Adopt       bool
	DriftPolicy api.DriftPolicy
	// Replaces has the records of the places that the resource is leaving on this Grafana.
	Replaces []api.InstanceStatus
	// NoTakeover looks after a place that the resource is leaving. It takes nothing over,
	// or two that are both leaving would take it from each other for ever.
	NoTakeover bool
}

func (w Want) replaces(uid string) bool {
	return slices.ContainsFunc(w.Replaces, func(record api.InstanceStatus) bool { return ownership.TargetOf(record).UID == uid })
}

func (w Want) toleratesDrift() bool {
	return w.DriftPolicy == api.DriftReport || w.DriftPolicy == api.DriftIgnore
}

// Package adapter is the contract between a kind and the code that all kinds share.
// A kind describes its spec in a Declaration, and reads and writes Grafana through Remote and Model.
package adapter

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
)

// Remote is what a kind can do in Grafana without knowing what is wanted.
type Remote interface {
	// Noun names the kind in messages.
	Noun() string
	// Observe returns the object that the record's place stands for, or nil. It never writes.
	Observe(ctx context.Context, s *Session, record api.InstanceStatus) (*Live, error)
	// Exists is the cheapest check that an object is still there.
	Exists(ctx context.Context, s *Session, uid string) (bool, error)
	// SetMark changes an object's mark and nothing else.
	SetMark(ctx context.Context, s *Session, live *Live, mark ownership.Mark) error
	// Delete removes an object that is ours. With live nil, it makes sure that uid is really gone.
	Delete(ctx context.Context, s *Session, uid string, live *Live) error
}

// Lister is a Remote whose objects can be listed at once, which saves asking for
// each one before creating it, and at each resync.
type Lister interface {
	Remote
	List(ctx context.Context, s *Session) (uids []string, err error)
	// Summaries returns them by uid, or nil where this Grafana's lists show no versions.
	Summaries(ctx context.Context, s *Session) (map[string]Summary, error)
}

// Summary is what a list shows of an object. An edit, a move or a re-creation changes it.
type Summary struct {
	ID, Version int64
	FolderUID   string
}

// Live is an object as Grafana holds it.
type Live struct {
	UID, URL, Title, FolderUID string
	ID                         int64
	Created                    string
	// Version moves with every change. It is 0 for a kind that has no such counter.
	Version int64
	// Body and Form are the kind's own.
	Body []byte
	Form string
	// Untouched means that nobody has changed the object since it was last written or found equal.
	Untouched bool
	// Unrecorded means that the status doesn't know the version of our last write, and that the
	// drift policy rules out another. Only the object's history can then tell an edit from a rewrite.
	Unrecorded bool
	// Fingerprint is set for a Fingerprinted model.
	Fingerprint string

	// Mark is the last one written to the object, or nil.
	Mark *ownership.Mark
	// MarkMayBeLost means that a nil Mark doesn't rule out that we wrote the object.
	MarkMayBeLost bool
	// Provisioned objects belong to a file on Grafana's disk, or to a tool such as Git Sync or Terraform.
	Provisioned bool
	// SharedWithTool means that such a tool still manages the object, but lets others edit it.
	SharedWithTool bool
	// Borrowed objects are used as they are and never written to.
	Borrowed bool
	// MadeFor lists the namespaces that an object was made for, if it is ours and no resource holds it.
	MadeFor []string
	// Borrowable means that the resource can do with using the object, if it may not take it.
	Borrowable bool
}

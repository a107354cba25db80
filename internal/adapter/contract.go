// Package adapter is the contract between a kind and the code that all kinds share.
// A kind describes its spec in a Declaration, and reads and writes Grafana through Remote and Model.
package adapter

import (
	"context"
	"errors"
	"time"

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

// Model is the rendered content of one resource.
type Model interface {
	// UID is the uid that the resource declares.
	UID() string
	// Digest changes exactly when the content does.
	Digest() string
	// Size is about how many bytes the model holds.
	Size() int
	// Matches reports whether live has this content, apart from what Grafana is known to rewrite.
	Matches(ctx context.Context, s *Session, live *Live) (bool, error)
	// Put creates or updates the object. If it is not as Write.Live says, Put
	// changes nothing and returns ErrStale.
	Put(ctx context.Context, s *Session, write Write) (*Live, error)
}

// Fingerprinted is a Model whose object can be edited while its version stays. Grafana may rewrite
// what it is sent, so drift is a difference from the Live.Fingerprint that Put returned.
type Fingerprinted interface {
	// Fingerprint changes with every edit, and gives no secret away. It is "" for an object that can't be as Put left it.
	Fingerprint(ctx context.Context, s *Session, live *Live) (string, error)
}

// Dependent is a Model that can't be written until other objects exist. It is asked before
// its folder is made, which would otherwise stand empty while it waits.
type Dependent interface {
	Require(ctx context.Context, s *Session) error
}

// Titled is a Model whose title Grafana may allow only once in a folder. Put then fails with TitleConflict.
type Titled interface {
	Title() string
	// Namesake returns the uid of the object that has the title in a folder, or "".
	Namesake(ctx context.Context, s *Session, folderUID string) (string, error)
	// Retitle changes the title and the mark of an object of its kind, and nothing else.
	Retitle(ctx context.Context, s *Session, live *Live, mark ownership.Mark, title string) error
}

// Substitutable is a Model for which an existing object with another uid can stand in.
type Substitutable interface {
	// Substitute returns that object, or nil. It is asked only while the declared uid is free.
	Substitute(ctx context.Context, s *Session, folderUID string, leaving func(uid string) bool) (*Live, error)
}

// Bindable is a Model whose content depends on what an instance has, such as its datasources.
type Bindable interface {
	// Binder returns nil if nothing does. It must not keep the model alive.
	Binder() Binder
}

// Binder resolves a model's inputs on one instance.
type Binder interface {
	// Bind uses lists no older than maxAge. past is what the inputs resolved to when the object was last written.
	Bind(ctx context.Context, s *Session, maxAge time.Duration, past Binding) (Binding, error)
}

// Binding is a Binder's answer.
type Binding struct {
	// Description changes exactly when the object has to be written again.
	Description string
	// Inputs is what the Binder needs to give the same answer next time.
	Inputs string
	// Note is for the Ready message, and usually empty.
	Note string
}

// BindingIn returns the Binding that a mark was written with. mark may be nil.
func BindingIn(mark *ownership.Mark) Binding {
	if mark == nil {
		return Binding{}
	}
	return Binding{Description: mark.Bindings, Inputs: mark.Inputs}
}

// Sealed is a Model with secrets, which its Digest leaves out.
type Sealed interface {
	// Seal changes when they do, and gives nothing of them away.
	Seal() string
}

// AccessSetter sets who may see an object that the resource holds. It runs on every
// visit, whatever the drift policy, and writes only what differs.
// stillWanted is asked between a read and any write. After an error, the Access has what is still known.
type AccessSetter func(ctx context.Context, s *Session, uid string, last Access, stillWanted func() error) (now Access, changed bool, err error)

// Access is what the status keeps of a AccessSetter's work.
type Access struct {
	// PublicURL is the object's public link, if it has one.
	PublicURL string
	// Fingerprint stands for the permissions that Grafana made of the declared ones.
	Fingerprint string
}

// PartError is a failure to write something that comes with an object, such as a dashboard's library panel.
type PartError struct {
	Part string
	Err  error
}

func (e PartError) Error() string { return e.Part + ": " + e.Err.Error() }
func (e PartError) Unwrap() error { return e.Err }

// ErrStale means that the object changed between reading and writing.
var ErrStale = errors.New("the object changed in the meantime")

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

// Write is one create or update.
type Write struct {
	// Live is nil to create.
	Live *Live
	// Mark says which folder the object goes in.
	Mark ownership.Mark
	// Origin names the source, for the object's history.
	Origin string
	// MayDisplace allows the write to push aside an object that was made for other namespaces.
	MayDisplace bool
	// StillWanted is asked between a read and any write that Live doesn't make conditional.
	StillWanted func() error
}

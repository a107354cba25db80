package adapter

import (
	"context"
	"time"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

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
	FindByTitle(ctx context.Context, s *Session, folderUID string) (string, error)
	// Retitle changes the title and the mark of an object of its kind, and nothing else.
	Retitle(ctx context.Context, s *Session, live *Live, mark ownership.Mark, title string) error
}

// ReplacedTitle is for an object that has to make room for its successor.
func ReplacedTitle(live *Live) string {
	const room = 95 // a library panel's name has at most 150 characters, and a uid 40
	return fault.Clip(live.Title, room) + ReplacedSuffix(live)
}

// ReplacedSuffix ends the title that ReplacedTitle returns.
func ReplacedSuffix(live *Live) string { return " (replaced, " + live.UID + ")" }

// Substitutable is a Model for which an existing object with another uid can stand in.
type Substitutable interface {
	// Substitute returns that object, or nil. It is asked only while the declared uid is free.
	Substitute(ctx context.Context, s *Session, folderUID string, beingRemoved func(uid string) bool) (*Live, error)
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

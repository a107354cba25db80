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
	// Put creates or updates the object. If the object no longer equals write.Live, Put changes nothing and returns ErrStale.
	Put(ctx context.Context, s *Session, write Write) (*Live, error)
}

// Write is one create or update.
type Write struct {
	// Live is nil to create.
	Live *Live
	// Mark is the ownership mark to store with the object. Its Folder is the folder that the object goes in.
	Mark ownership.Mark
	// Origin names the source, for the object's history.
	Origin string
	// MayDisplace allows the write to take the title of an object that was made for other namespaces.
	MayDisplace bool
	MayTake     MayTake
	// StillWanted returns an error if the task was cancelled. Put calls it between a read and any write that is not conditional on Live.
	StillWanted func() error
}

// Replacer is a Model that can be written over an object without reading it first.
//
// That needs a resourceVersion, which Grafana never gives out twice. A Version would not do: it starts
// again at 1 when someone deletes the object and makes their own under the same uid.
type Replacer interface {
	// CanReplace is false if this content needs Put.
	CanReplace() bool
	// Replace changes nothing unless the object still has this resourceVersion.
	Replace(ctx context.Context, s *Session, resourceVersion string, mark ownership.Mark, origin string) (*Live, error)
}

// MayTake applies the rules of ownership to a further object that a write would change, such as a rule in another group.
// It returns the refusal, if any.
type MayTake func(ctx context.Context, other *Live) error

// Fingerprinted is a Model whose fingerprint needs a secret key, so that Observe can't set it. Grafana may rewrite what it is
// sent, so drift is measured against the Live.Fingerprint that Put returned, and not against the model.
type Fingerprinted interface {
	// Fingerprint changes with every edit, and reveals no secret. It is "" if the object has certainly changed since Put.
	Fingerprint(ctx context.Context, s *Session, live *Live) (string, error)
}

// EditDescriber is a Model that can say more about an object that doesn't match it.
type EditDescriber interface {
	// EditedParts names what differs, without any value.
	EditedParts(ctx context.Context, s *Session, live *Live) []string
}

// Dependent is a Model that cannot be written until other objects exist. Require is called before the
// object's folder is created, so that no empty folder appears while the object waits.
type Dependent interface {
	Require(ctx context.Context, s *Session) error
}

// Titled is a Model whose title Grafana may allow only once in a folder. Put then fails with TitleConflict.
type Titled interface {
	Title() string
	// FindByTitle returns the uid of the object that has the title in a folder, or "".
	FindByTitle(ctx context.Context, s *Session, folderUID string) (string, error)
	// Retitle changes only the title and the mark of live, which may be any object of the model's kind.
	Retitle(ctx context.Context, s *Session, live *Live, mark ownership.Mark, title string) error
}

// ReplacedTitle is the new title of an object that has to give its title to the object that replaces it.
func ReplacedTitle(live *Live) string {
	const room = 95 // a library panel's name has at most 150 characters, and a uid 40
	return fault.Clip(live.Title, room) + ReplacedSuffix(live)
}

// ReplacedSuffix ends the title that ReplacedTitle returns.
func ReplacedSuffix(live *Live) string { return " (replaced, " + live.UID + ")" }

// Substitutable is a Model that can use an existing object with another uid in place of creating its own.
type Substitutable interface {
	// Substitute returns that object, or nil. It is called only while no object has the declared uid.
	// beingRemoved reports whether the resource is giving up a uid, whose object must then not be used.
	Substitute(ctx context.Context, s *Session, folderUID string, beingRemoved func(uid string) bool) (*Live, error)
}

// Bindable is a Model whose content depends on what each Grafana has, such as its datasources.
type Bindable interface {
	// Binder returns nil if this model's content does not. The Binder must not refer to the model, as it is kept for longer.
	Binder() Binder
}

// Binder resolves a model's inputs on one Grafana.
type Binder interface {
	// Bind uses lists no older than maxAge. past is what the inputs resolved to when the object was last written.
	Bind(ctx context.Context, s *Session, maxAge time.Duration, past Binding) (Binding, error)
}

// Binding is what a model's inputs resolve to on one Grafana.
type Binding struct {
	// Description changes exactly when the object has to be written again.
	Description string
	// Inputs is what the Binder needs to give the same answer next time.
	Inputs string
	// Note is for the Ready message, and usually empty.
	Note string
	// Missing names an input that this Grafana lacks. The object is written without it, and the resource is not Ready.
	Missing error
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
	// Seal is a keyed hash that changes when the secrets do, and reveals nothing about them.
	Seal() string
}

// AccessSetter sets who may see an object that the resource holds. It runs in every sync,
// whatever the drift policy, and writes only what differs. It calls stillWanted between a
// read and any write, and uses no list older than listAge. Beside an error, now holds what is still known.
type AccessSetter func(ctx context.Context, s *Session, uid string, last Access, listAge time.Duration, stillWanted func() error) (now Access, changed bool, err error)

// Access is what the status stores for an AccessSetter.
type Access struct {
	// PublicURL is the object's public link, if it has one.
	PublicURL string
	// Fingerprint is a hash of the declared permissions and of those that Grafana stored for them.
	Fingerprint string
	// Note and Missing are as in a Binding. They only reach the status as its reason and message.
	Note    string
	Missing error
}

// Package adapter is the contract between a kind and the code that all kinds share.
// A kind describes its spec in a Declaration, and reads and writes Grafana through Remote and Model.
package adapter

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
)

// Remote reads and removes a kind's objects in Grafana. None of its methods needs the resource's content.
type Remote interface {
	// Noun names the kind in messages.
	Noun() string
	// List returns the uid of every object that may have a mark.
	List(ctx context.Context, s *Session) (uids []string, err error)
	// Observe returns the object at the target that record names, or nil. It never writes.
	Observe(ctx context.Context, s *Session, record api.InstanceStatus) (*Live, error)
	// Exists is the cheapest check that an object is still there.
	Exists(ctx context.Context, s *Session, uid string) (bool, error)
	// SetMark changes an object's mark and nothing else.
	SetMark(ctx context.Context, s *Session, live *Live, mark ownership.Mark) error
	// Delete removes an object that Hashboard holds. If live is nil, Delete confirms that the uid is really gone.
	Delete(ctx context.Context, s *Session, uid string, live *Live) error
}

// Lister is a Remote whose lists the operator relies on. That saves a
// read of each object before it is created, and at each resync.
type Lister interface {
	Remote
	// Summaries returns the objects by uid, or nil if this Grafana's lists show no versions.
	Summaries(ctx context.Context, s *Session) (map[string]Summary, error)
}

// Summary is what a list shows of an object. It changes when the object is edited, moved or created again.
type Summary struct {
	ID, Version int64
	FolderUID   string
	// Fingerprint is set for an object that has no Version.
	Fingerprint string
	// ResourceVersion is set if a Replacer can write over the object. It also changes when only the object's metadata does.
	ResourceVersion string
}

// SameObject reports whether two summaries show the same object, with the same content and in the same folder.
func (s Summary) SameObject(other Summary) bool {
	s.ResourceVersion = other.ResourceVersion
	return s == other
}

// Live is an object as Grafana holds it.
type Live struct {
	UID, URL, Title, FolderUID string
	ID                         int64
	Created                    string
	// Version rises with every change. It is 0 for a kind that has no such counter.
	Version int64
	// ResourceVersion is set by a Replacer. See Summary.
	ResourceVersion string
	// Body is the object's JSON, and APIVersion is the version of /apis that Body is in, or ""
	// for the classic route. Only the adapters read them.
	Body       []byte
	APIVersion string
	// SavedBy is the login of the user who saved the object last, if Grafana says.
	SavedBy string
	// Edited means that the object itself shows a save after Hashboard's last write, whatever the status says.
	Edited bool
	// Untouched means that nobody has changed the object since it was last written or found equal.
	Untouched bool
	// Unrecorded means that the status lacks the version of Hashboard's last write, and that the drift policy forbids
	// writing again. Only the object's history can then tell a person's edit from Grafana's rewrite.
	Unrecorded bool
	// Fingerprint is a hash of an object that can be edited without a change of version.
	Fingerprint string
	// Parts is for the status, if the object has parts with marks of their own.
	Parts string
	// Label and Remedy word a refusal, for an object that users don't know by its uid. They say what the
	// object is, and how else the resource could avoid it.
	Label, Remedy string

	// Mark is the last ownership mark that was written to the object, or nil.
	Mark *ownership.Mark
	// MarkMayBeLost means that Hashboard may have written the object even though Mark is nil.
	MarkMayBeLost bool
	// HeldBy names the resource of another kind that holds the object, with that kind. No resource of this kind may then change it.
	HeldBy string
	// Provisioned objects belong to a file on Grafana's disk, or to a tool such as Git Sync or Terraform.
	Provisioned bool
	// ProvisionedBy names that tool, for an object with a Label. It is empty for an alerting object.
	ProvisionedBy string
	// SharedWithTool means that such a tool still manages the object, but lets others edit it.
	SharedWithTool bool
	// ServesOthers means that other namespaces' notifications or permissions may depend on the object. It passes to another namespace only with spec.adopt.
	ServesOthers bool
	// Borrowed objects are used as they are and never written to.
	Borrowed bool
	// MadeFor lists the namespaces that Hashboard made the object for, if no resource holds it.
	MadeFor []string
	// Borrowable means that a resource that may not take the object over can still use it as it is.
	Borrowable bool
}

// IsRecordedIn reports whether a record is of this very object. Ids start at 1 in every Grafana, so the URL is compared too.
func (l *Live) IsRecordedIn(record api.InstanceStatus) bool {
	return record.ID == l.ID && record.Created == l.Created && record.URL == l.URL
}

// OtherNamespaces returns, sorted, those of the namespaces that a resource (namespace/name) is not in.
func OtherNamespaces(namespaces []string, resource string) []string {
	return sets.List(sets.New(namespaces...).Delete(ownership.NamespaceOf(resource)))
}

package adapter

import (
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/source"
)

// Kind is everything that the operator and the CLI know about one kind of resource.
type Kind struct {
	Name    string
	New     func() api.Resource
	NewList func() client.ObjectList
	// After names the kinds that an object of this kind may refer to. They are written earlier and removed later.
	After []string
	// InFolder means that objects of this kind are in a folder, or at the top level.
	InFolder bool
	// Lock is shared by the kinds that Grafana stores in one document. Only one of their tasks runs at a time on each Grafana.
	Lock string
	// Parents is set if this kind's objects are parts of other resources' objects. It returns those
	// resources, or why there is none. A resource then goes only to the Grafanas that its parents go to.
	Parents func(api.Resource, Cluster) ([]api.Resource, error)
	// CheckGrafana, if set, returns why a resource may not write to a Grafana that it selects, and that admits its namespace.
	CheckGrafana func(api.Resource, *api.Grafana) error
	// Declare reads a resource's spec. It must be pure and cheap, because watches call it for every event.
	Declare func(api.Resource) Declaration
	Remote  Remote
	// SyncTokens is nil for a kind whose objects have no tokens.
	SyncTokens TokenSyncer
	// Puller is nil for a kind whose edits `hashboard pull` doesn't write back.
	Puller Puller
}

// Depth is the length of the longest chain of kinds that are written before this one.
func (k Kind) Depth(all []Kind) (depth int) {
	for _, other := range all {
		if slices.Contains(k.After, other.Name) {
			depth = max(depth, other.Depth(all)+1)
		}
	}
	return depth
}

// Typed turns a function on one kind's API type into a Kind's Declare.
func Typed[R api.Resource](declare func(R) Declaration) func(api.Resource) Declaration {
	return func(resource api.Resource) Declaration { return declare(resource.(R)) }
}

// Declaration is what a resource's spec says, in terms that are the same for all kinds.
type Declaration struct {
	// At most one of Source, Inline and Download supplies the content.
	Source   *source.Ref
	Inline   *Inline
	Download *Download
	// Jsonnet is nil if the content can't be a Jsonnet program. Beside Inline, it means that the content is one.
	Jsonnet *Jsonnet
	// Layers are further ConfigMaps and Secrets that adjust the content.
	Layers []source.Ref
	// LayersAreValues means that each layer is one value, such as a password, and not a document. The CLI then
	// renders the model with Withheld in place of each Secret's value, and can show the other settings.
	LayersAreValues bool
	// Grace is how long an optional layer may be missing before the content is rendered without it.
	Grace time.Duration
	// Render makes the model from the content and from the layers that exist, in order. It is pure.
	Render func(content source.Content, layers []source.Content) (Rendered, error)

	// BinderWithoutFile is used when the downloaded file of the current or the last good version can no
	// longer be had. It confirms the past binding if that still holds, and otherwise returns ErrContentNeeded.
	BinderWithoutFile Binder

	// UID is set if the spec gives the uid, which is then known even while the content does not render.
	UID string

	// AllowedOn, if set, fails for a Grafana resource that forbids the object. No sync then sends a request, but a removal goes ahead.
	AllowedOn func(*api.Grafana) error

	// SetAccess is nil for a kind that has no access settings beside its content.
	SetAccess AccessSetter

	// Folder is where the object goes, unless FolderRef names a GrafanaFolder.
	Folder    folders.Ref
	FolderRef string

	// Provides lists the keys by which other resources may need this one. See needs.go.
	Provides []string
	// Uses lists the keys of the resources that the object is made from. It is synced again when one of them
	// changes, also if that is only in its labels or in the reason of its Ready condition.
	Uses []string
	// PartOf lists the keys of the resources that Kind.Parents chooses from.
	PartOf []string
}

// Refs lists every ConfigMap and Secret that is read, and therefore watched.
// A program's come first, because choosing among its generations can take its output.
func (d Declaration) Refs() []source.Ref {
	refs := append(d.Jsonnet.Refs(), d.Jsonnet.PullSecrets()...)
	if d.Source != nil {
		refs = append(refs, *d.Source)
	}
	if d.Download != nil {
		refs = append(refs, d.Download.Refs()...)
	}
	return append(refs, d.Layers...)
}

// MainRef returns the reference that decides the content: its source, or the address of its download. It is nil if there is neither.
func (d Declaration) MainRef() *source.Ref {
	if d.Download != nil {
		return d.Download.Address
	}
	return d.Source
}

// IsSource reports whether ref supplies the content, and not a layer or a credential.
func (d Declaration) IsSource(ref source.Ref) bool {
	return d.Source != nil && d.Source.Field == ref.Field
}

// Inline is content in a field of the spec.
type Inline struct {
	Field string
	Bytes func() ([]byte, error)
}

// Download is content from outside the cluster.
type Download struct {
	// Address is set if a ConfigMap holds the file's address. Secrets has the credentials.
	Address *source.Ref
	Secrets []source.Ref
	// Request gets the content of each of Refs.
	Request func(values []string) download.Request
	// MaxAge is how often the server is asked for changes. Zero means never.
	MaxAge time.Duration

	// Settings holds the fields of the spec that Render applies to the file. The status stores
	// a hash of their JSON, so the same spec must give the same JSON in every release.
	Settings any
}

// Refs lists the keys that the request is made from.
func (d *Download) Refs() []source.Ref {
	if d.Address == nil {
		return d.Secrets
	}
	return append([]source.Ref{*d.Address}, d.Secrets...)
}

// ErrContentNeeded means that a question can't be answered without the resource's content.
var ErrContentNeeded = errors.New("the content is needed")

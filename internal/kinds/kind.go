// Package kinds has one adapter for each kind that is written to Grafana.
package kinds

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/source"
)

// All lists the kinds.
var All = []Kind{Folder, Datasource, LibraryPanel, Dashboard}

// Of returns a resource's kind.
func Of(resource api.Resource) Kind {
	return All[slices.IndexFunc(All, func(kind Kind) bool { return reflect.TypeOf(kind.New()) == reflect.TypeOf(resource) })]
}

// Stage orders the kinds: earlier ones are written first and removed last.
type Stage int

// The stages.
const (
	Foundation Stage = iota
	Part
	Whole
)

// Kind is all that differs between the kinds.
type Kind struct {
	Name    string
	Stage   Stage
	New     func() api.Resource
	NewList func() client.ObjectList
	// Declare reads a resource's spec. It is pure and cheap.
	Declare func(api.Resource) Declaration
	Remote  converge.Remote
}

// Declaration is what the shared loop needs from a spec.
type Declaration struct {
	// At most one of Source, Inline and Download supplies the content.
	Source   *source.Ref
	Inline   *Inline
	Download *Download
	// Layers adjust it. An optional one that vanishes is missed for Grace.
	Layers []source.Ref
	Grace  time.Duration
	// Render is pure. It gets the layers that are there, in order.
	Render func(content source.Content, layers []source.Content) (converge.Model, error)

	// UID is set if the spec gives it, so that it is known even while nothing renders.
	UID string

	// Guard is nil for a kind with no access settings beside its content.
	Guard converge.Guard

	// Folder is where the object goes, unless FolderRef names a GrafanaFolder.
	Folder    folders.Ref
	FolderRef string

	// Provides lists the names by which other resources may need this one.
	Provides []string
}

// Inline is content in a field of the spec.
type Inline struct {
	Field string
	Bytes func() ([]byte, error)
}

// Download is content from outside the cluster.
type Download struct {
	Secrets []source.Ref
	// Request gets the content of each of Secrets.
	Request func(secrets []string) download.Request
	// MaxAge is 0 for ever.
	MaxAge time.Duration
}

// Refs lists every ConfigMap and Secret that is read, and so watched.
func (d Declaration) Refs() (refs []source.Ref) {
	if d.Source != nil {
		refs = append(refs, *d.Source)
	}
	if d.Download != nil {
		refs = append(refs, d.Download.Secrets...)
	}
	return append(refs, d.Layers...)
}

// Needs lists what must exist first. A change to a resource that provides one of them is a reason to look again.
func (d Declaration) Needs(namespace string) []string {
	switch {
	case d.FolderRef != "":
		return []string{folderNamed(namespace, d.FolderRef)}
	case d.Folder.UID != "":
		return []string{folderWithUID(d.Folder.UID)}
	}
	needs := make([]string, len(d.Folder.Path))
	for i, title := range d.Folder.Path {
		needs[i] = folderTitled(title)
	}
	return needs
}

// Awaited lists the needs that only a visit to Grafana has shown.
func Awaited(status *api.SyncStatus) (needs []string) {
	for _, record := range status.Instances {
		if record.Bindings != "" || record.Reason == api.ReasonDatasourceNotFound {
			needs = append(needs, anyDatasource)
		}
		if record.Reason == api.ReasonLibraryPanelNotFound {
			needs = append(needs, anyLibraryPanel)
		}
	}
	return needs
}

const (
	anyDatasource   = "datasource"
	anyLibraryPanel = "library panel"
)

func folderNamed(namespace, name string) string { return "folder/name/" + namespace + "/" + name }
func folderWithUID(uid string) string           { return "folder/uid/" + uid }
func folderTitled(title string) string          { return "folder/title/" + strings.ToLower(title) }

// declare gives an adapter its own type.
func declare[R api.Resource](typed func(R) Declaration) func(api.Resource) Declaration {
	return func(resource api.Resource) Declaration { return typed(resource.(R)) }
}

// folderByUID knows the uid by which Grafana sometimes calls the top level.
func folderByUID(uid string) folders.Ref {
	if uid == "general" {
		return folders.Ref{}
	}
	return folders.Ref{UID: uid}
}

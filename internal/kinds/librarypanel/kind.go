// Package librarypanel is the adapter for GrafanaLibraryPanel.
package librarypanel

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

var Kind = adapter.Kind{
	Name:     "GrafanaLibraryPanel",
	After:    []string{"GrafanaFolder", "GrafanaDatasource"},
	New:      func() api.Resource { return &api.GrafanaLibraryPanel{} },
	NewList:  func() client.ObjectList { return &api.GrafanaLibraryPanelList{} },
	Declare:  adapter.Typed(declare),
	InFolder: true,
	Remote:   remote{},
	Puller:   puller{},
}

func declare(p *api.GrafanaLibraryPanel) adapter.Declaration {
	spec := p.Spec
	declaration := adapter.Declaration{UID: spec.UID, FolderRef: spec.FolderRef, Provides: []string{adapter.Resolving(api.ReasonLibraryPanelNotFound)}}
	declaration.Folder = folders.Ref{UID: shared.FolderUID(spec.FolderUID), Path: folders.ParsePath(spec.Folder)}
	shared.DeclareSource(&declaration, p.Namespace, spec.ContentSource, shared.RenderSettings{UID: spec.UID, Adjustments: api.Adjustments{Datasources: spec.Datasources}})
	declaration.Grace = api.DefaultGracePeriod
	declaration.Render = func(content source.Content, _ []source.Content) (adapter.Rendered, error) {
		if err := shared.CheckPath("spec.folder", declaration.Folder); err != nil {
			return nil, err
		}
		rendered, err := render.RenderPanel(shared.Document(content), p.Name, render.Options{
			UID: spec.UID, DefaultUID: render.DeriveUID("library panel", p.Namespace, p.Name), Datasources: shared.Mappings(spec.Datasources),
		})
		if err != nil {
			return nil, fault.New(api.ReasonInvalidContent, "%w", err)
		}
		return libraryPanel{rendered}, nil
	}
	return declaration
}

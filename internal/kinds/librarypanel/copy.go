package librarypanel

import (
	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var _ adapter.Copier = libraryPanel{}

func (p libraryPanel) Copy(to adapter.Copy) (api.Resource, error) {
	encoded, err := p.rendered.Model(p.rendered.Dashboard)
	if err != nil {
		return nil, err
	}
	model, err := render.ParseJSON(encoded)
	if err != nil {
		return nil, err
	}
	spec := api.GrafanaLibraryPanelSpec{SyncSpec: to.Sync, UID: to.UID(p.UID()), Folder: to.Folder}
	content := map[string]any{"name": p.Title(), "model": shared.PointAtCopies(model, to)}
	spec.ContentSource, spec.Datasources, err = shared.InlineCopy(content, p.rendered.Inputs)
	return &api.GrafanaLibraryPanel{ObjectMeta: to.Meta, Spec: spec}, err
}

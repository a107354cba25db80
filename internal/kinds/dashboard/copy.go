package dashboard

import (
	"encoding/json"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var _ adapter.Copier = dashboard{}

// Copy keeps the permissions, and leaves out the public link.
func (d dashboard) Copy(to adapter.Copy) (api.Resource, error) {
	content, err := d.copyContent(to)
	if err != nil {
		return nil, err
	}
	spec := api.GrafanaDashboardSpec{UID: to.UID(d.UID()), DashboardSettings: api.DashboardSettings{SyncSpec: to.Sync, Folder: to.Folder}}
	if d.permissions != nil {
		encoded, _ := json.Marshal(map[string]any{"items": d.permissions}) // text and numbers
		spec.Permissions = string(encoded)
	}
	spec.ContentSource, spec.Datasources, err = shared.InlineCopy(content, d.rendered.Inputs)
	return &api.GrafanaDashboard{ObjectMeta: to.Meta, Spec: spec}, err
}

// copyContent returns the dashboard as an export for sharing, which has its library panels in it.
func (d dashboard) copyContent(to adapter.Copy) (map[string]any, error) {
	content, err := render.ParseJSON(d.rendered.JSON)
	if err != nil {
		return nil, err
	}
	shared.PointAtCopies(content, to)
	shared.TagAsCopy(content, to)
	content["title"] = d.rendered.Title + " (" + to.Name + ")"
	delete(content, "uid")

	var panels []any
	for _, panel := range d.rendered.Panels {
		model, err := render.ParseJSON(panel.Model)
		if err != nil {
			return nil, err
		}
		if model["uid"] == panel.UID {
			delete(model, "uid")
		}
		panels = append(panels, map[string]any{"uid": to.UID(panel.UID), "name": panel.Name, "model": shared.PointAtCopies(model, to)})
	}
	if len(panels) > 0 {
		content["__elements"] = panels
	}
	if d.rendered.APIVersion != "" {
		content = map[string]any{"apiVersion": "dashboard.grafana.app/" + d.rendered.APIVersion, "kind": "Dashboard", "spec": content}
	}
	return content, nil
}

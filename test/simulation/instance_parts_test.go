package simulation

import (
	"cmp"
	"maps"
	"slices"

	"hashboard.dev/hashboard/test/standin"
)

const markKey = "__hashboard"

// heldPart is a datasource or a library panel in a Grafana.
type heldPart struct {
	id, version                int64
	title, folderUID, revision string
	isDefault, marked          bool
	// content is all else that a spec decides.
	content map[string]any
}

func (s *instance) readParts() map[partKey]heldPart {
	parts := map[partKey]heldPart{}
	for _, d := range s.org.Datasources() {
		parts[partKey{datasourceKind, d.UID}] = heldDatasource(d)
	}
	for _, p := range s.org.LibraryPanels() {
		parts[partKey{panelKind, p.UID}] = heldPanel(p)
	}
	return parts
}

func heldDatasource(d standin.Datasource) heldPart {
	_, marked := d.JSONData[markKey]
	delete(d.JSONData, markKey)
	secrets := map[string]string{}
	for key, value := range d.SecureJSONData {
		if value != "" { // the only way to clear one
			secrets[key] = value
		}
	}
	return heldPart{
		id: d.ID, version: d.Version, title: d.Name, revision: d.Database, isDefault: d.IsDefault, marked: marked,
		content: map[string]any{"type": d.Type, "url": d.URL, "jsonData": d.JSONData, "secrets": secrets},
	}
}

func heldPanel(p standin.LibraryPanel) heldPart {
	_, marked := p.Model[markKey]
	delete(p.Model, markKey)
	delete(p.Model, "libraryPanel") // Grafana's own
	revision, _ := p.Model["description"].(string)
	return heldPart{id: p.ID, version: p.Version, title: p.Name, folderUID: p.FolderUID, revision: revision, marked: marked, content: p.Model}
}

func (s snapshot) partKeys() []partKey {
	return slices.SortedFunc(maps.Keys(s.parts), func(a, b partKey) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.uid, b.uid))
	})
}

// users are the dashboards that show a library panel.
func (s snapshot) users(at *slot) []string {
	return filter(s.dashboardUIDs(), func(uid string) bool { return at.kind == panelKind && shownPanel(s.dashboards[uid]) == at.uid })
}

func shownPanel(d standin.Dashboard) string {
	panels, _ := d.JSON["panels"].([]any)
	for _, panel := range panels {
		if reference, ok := panel.(map[string]any)["libraryPanel"].(map[string]any); ok {
			return reference["uid"].(string)
		}
	}
	return ""
}

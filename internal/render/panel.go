package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Panel is a library panel. It is held as a dashboard with that one panel, so that its inputs are resolved and bound as a dashboard's
// are.
type Panel struct {
	Dashboard
	Name string
}

// RenderPanel takes a panel's JSON, or a library element as Grafana's API returns it. The panel's name is the content's
// "name", or else its title, or else defaultName.
func RenderPanel(main Document, defaultName string, options Options) (Panel, error) {
	tree, err := ParseValues(main)
	if err != nil {
		return Panel{}, err
	}
	if result := objectAt(tree, "result"); result != nil {
		tree = result
	}
	model := tree
	if wrapped := objectAt(tree, "model"); wrapped != nil {
		model = wrapped
	}
	if textAt(model, "type") == "" {
		return Panel{}, main.withOrigin(errors.New(`a library panel needs a "type", such as timeseries`))
	}
	reference := objectAt(model, "libraryPanel")
	name := cmp.Or(strings.TrimSpace(textAt(tree, "name")), textAt(reference, "name"), strings.TrimSpace(textAt(model, "title")), defaultName)
	uid := cmp.Or(textAt(tree, "uid"), textAt(reference, "uid"))
	for _, key := range []string{"uid", "name", "libraryPanel", MarkKey} {
		delete(model, key)
	}

	// Wrapped in a dashboard, the panel gets the same handling of inputs and limits.
	if main.Bytes, err = Canonical(map[string]any{"uid": uid, "title": name, "panels": []any{model}, "__inputs": tree["__inputs"]}); err != nil {
		return Panel{}, err
	}
	rendered, err := Render(main, options)
	return Panel{rendered, name}, err
}

// Model extracts the panel from the dashboard that Bind returned.
func (Panel) Model(bound Dashboard) (json.RawMessage, error) {
	var wrapper struct{ Panels [1]json.RawMessage }
	err := json.Unmarshal(bound.JSON, &wrapper)
	return wrapper.Panels[0], err
}

// ExternalPanelUIDs returns the uids of the library panels that a dashboard shows but that were not exported with it.
func (d Dashboard) ExternalPanelUIDs() []string {
	if !bytes.Contains(d.JSON, []byte(`"libraryPanel"`)) {
		return nil
	}
	tree, _ := ParseJSON(d.JSON) // this package encoded d.JSON, so it is valid
	shown := shownPanels(tree)
	for _, panel := range d.Panels {
		delete(shown, panel.UID)
	}
	return slices.Sorted(maps.Keys(shown))
}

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

// Panel is a library panel, held as a dashboard of one panel so that its inputs
// are resolved and bound in the same way.
type Panel struct {
	Dashboard
	Name string
}

// RenderPanel takes a panel's JSON, or a library element as Grafana's API returns it.
// Its name is the content's, else its title, else defaultName.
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
		return Panel{}, main.blame(errors.New(`a library panel needs a "type", such as timeseries`))
	}
	reference := objectAt(model, "libraryPanel")
	name := cmp.Or(strings.TrimSpace(textAt(tree, "name")), textAt(reference, "name"), strings.TrimSpace(textAt(model, "title")), defaultName)
	uid := cmp.Or(textAt(tree, "uid"), textAt(reference, "uid"))
	for _, key := range []string{"uid", "name", "libraryPanel", MarkKey} {
		delete(model, key)
	}

	// As the only panel of a dashboard it goes through the one pipeline, inputs and limits included.
	if main.Bytes, err = Canonical(map[string]any{"uid": uid, "title": name, "panels": []any{model}, "__inputs": tree["__inputs"]}); err != nil {
		return Panel{}, err
	}
	rendered, err := Render(main, options)
	return Panel{rendered, name}, err
}

// Model returns the panel out of the dashboard that Bind returned for it.
func (Panel) Model(bound Dashboard) (json.RawMessage, error) {
	var wrapper struct{ Panels [1]json.RawMessage }
	err := json.Unmarshal(bound.JSON, &wrapper)
	return wrapper.Panels[0], err
}

// BorrowedPanels returns the uids of the library panels that a dashboard shows and doesn't bring.
func (d Dashboard) BorrowedPanels() []string {
	shown := map[string]bool{}
	if bytes.Contains(d.JSON, []byte(`"libraryPanel"`)) {
		tree, _ := ParseJSON(d.JSON) // it was encoded here
		findLibraryPanels(tree, shown)
	}
	for _, panel := range d.Panels {
		delete(shown, panel.UID)
	}
	return slices.Sorted(maps.Keys(shown))
}

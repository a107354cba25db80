package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// An exportedPanel is a library panel from __elements whose model is not encoded yet.
type exportedPanel struct {
	uid, name string
	model     map[string]any
}

// usedPanels returns the library panels in __elements that the dashboard shows, sorted by uid. A panel that is shown but
// was not exported is expected to be in Grafana already.
func usedPanels(exported any, dashboard map[string]any) ([]exportedPanel, error) {
	byUID := map[string]map[string]any{}
	for _, fields := range jsonlist.Objects(exported) {
		byUID[cmp.Or(textAt(fields, "uid"), numericUID(fields))] = fields
	}
	keyed, _ := exported.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(keyed)) {
		if fields := objectAt(keyed, key); fields != nil {
			byUID[cmp.Or(textAt(fields, "uid"), key)] = fields
			if uid := numericUID(fields); uid != "" && byUID[uid] == nil {
				byUID[uid] = fields
			}
		}
	}
	if len(byUID) == 0 {
		return nil, nil
	}

	var used []exportedPanel
	for _, uid := range sets.List(shownPanels(dashboard)) {
		if fields := byUID[uid]; fields != nil {
			model := objectAt(fields, "model")
			if model == nil || !validUID.MatchString(uid) {
				return nil, errors.New(`a library panel in "__elements" needs a "model" object, and a "uid" of at most 40 letters, digits, - and _`)
			}
			used = append(used, exportedPanel{uid, cmp.Or(textAt(fields, "name"), textAt(model, "title"), uid), model})
		}
	}
	return used, nil
}

// shownPanels returns the uids of the library panels that a dashboard shows.
func shownPanels(dashboard map[string]any) sets.Set[string] {
	uids := sets.New[string]()
	eachPanelReference(dashboard, func(reference map[string]any) {
		if uid := textAt(reference, "uid"); uid != "" {
			uids.Insert(uid)
		}
	})
	return uids
}

// eachPanelReference searches the whole tree, which covers collapsed rows and both schemas.
func eachPanelReference(value any, visit func(reference map[string]any)) {
	switch value := value.(type) {
	case map[string]any:
		if reference := objectAt(value, "libraryPanel"); reference != nil {
			visit(reference)
		}
		for _, item := range value {
			eachPanelReference(item, visit)
		}
	case []any:
		for _, item := range value {
			eachPanelReference(item, visit)
		}
	}
}

// Panel is a standalone library panel. It is held as a dashboard with that one panel, so that its inputs are
// resolved and bound as a dashboard's are.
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

// PanelPaths returns the keys that lead to the object with a library panel's name, and to its model.
func PanelPaths(document map[string]any) (element, model []string) {
	if result := objectAt(document, "result"); result != nil {
		document, element = result, []string{"result"}
	}
	if objectAt(document, "model") != nil {
		return element, append(slices.Clone(element), "model")
	}
	return element, element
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

// quotePanelUIDs turns numeric uids in references to library panels into strings, because Grafana treats a number as missing.
func quotePanelUIDs(dashboard map[string]any) {
	eachPanelReference(dashboard, func(reference map[string]any) {
		if uid := numericUID(reference); uid != "" {
			reference["uid"] = uid
		}
	})
}

package render

import (
	"cmp"
	"errors"
	"maps"
	"slices"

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

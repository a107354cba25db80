package render

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// An element is a library panel whose model is still a tree.
type element struct {
	uid, name string
	model     map[string]any
}

// usedElements returns those of __elements that the dashboard shows, by uid. One
// that it shows but didn't export is expected to be in Grafana already.
func usedElements(exported any, dashboard map[string]any) ([]element, error) {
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

	shown := map[string]bool{}
	findLibraryPanels(dashboard, shown)
	var used []element
	for _, uid := range slices.Sorted(maps.Keys(shown)) {
		if fields := byUID[uid]; fields != nil {
			model := objectAt(fields, "model")
			if model == nil || !validUID.MatchString(uid) {
				return nil, errors.New(`a library panel in "__elements" needs a "model" object, and a "uid" of at most 40 letters, digits, - and _`)
			}
			used = append(used, element{uid, cmp.Or(textAt(fields, "name"), textAt(model, "title"), uid), model})
		}
	}
	return used, nil
}

func findLibraryPanels(dashboard map[string]any, found map[string]bool) {
	eachPanelReference(dashboard, func(reference map[string]any) {
		if uid := textAt(reference, "uid"); uid != "" {
			found[uid] = true
		}
	})
}

// eachPanelReference looks everywhere, which covers collapsed rows and both schemas.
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

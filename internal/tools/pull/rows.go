package pull

import (
	"slices"

	"hashboard.dev/hashboard/internal/jsontree"
)

// A classic dashboard keeps the panels of a collapsed row in the row's own list. jsontree.Merge works on one
// list at a time, so it takes the collapsing or opening of a row for a removal here and an addition there.

// A placement says which list a panel is in. row is the id of its collapsed row, if inRow is set.
type placement struct {
	id, row float64
	inRow   bool
}

// filterPanels returns a dashboard with those panels for which keep is true. It doesn't ask about a panel that has no id.
func filterPanels(dashboard map[string]any, keep func(placement, jsontree.Path) bool) map[string]any {
	var filter func(parent map[string]any, inRow bool) map[string]any
	filter = func(parent map[string]any, inRow bool) map[string]any {
		panels, kept := jsontree.List(parent, "panels"), []any{}
		if panels == nil {
			return parent
		}
		row, _ := jsontree.Number(parent["id"])
		for i, panel := range panels {
			at := jsontree.Path{{Key: "panels", Value: panels}, {InList: true, List: panels, Index: i, Value: panel}}
			if id, hasID := jsontree.Number(jsontree.Get(panel, "id")); hasID && !keep(placement{id, row, inRow}, at) {
				continue
			}
			if object := jsontree.Object(panel); object != nil {
				panel = filter(object, true)
			}
			kept = append(kept, panel)
		}
		return jsontree.With(parent, kept, "panels")
	}
	return filter(dashboard, false)
}

// placementsOf returns where a dashboard has a panel with each id.
func placementsOf(dashboard map[string]any) map[float64][]placement {
	found := map[float64][]placement{}
	filterPanels(dashboard, func(p placement, _ jsontree.Path) bool {
		found[p.id] = append(found[p.id], p)
		return true
	})
	return found
}

// resolveAcrossRows finds the conflicts that the merge has missed: a panel that one side has removed and the other has
// moved to another list, and an id that the merge has in two lists. It returns the merged dashboard with Grafana's side of each.
func (r revision) resolveAcrossRows(merged map[string]any) (resolved map[string]any, conflicts []jsontree.Path) {
	saved, inSource, inGrafana, inMerged := placementsOf(r.edit.Base), placementsOf(r.current), placementsOf(r.edit.Edited), placementsOf(merged)
	resolved = filterPanels(merged, func(p placement, at jsontree.Path) bool {
		ours, theirs := len(inSource[p.id]), len(inGrafana[p.id])
		wasRemoved := len(saved[p.id]) > 0 && min(ours, theirs) == 0
		if isDoubled := len(inMerged[p.id]) > max(ours, theirs); !wasRemoved && !isDoubled {
			return true
		}
		conflicts = append(conflicts, at)
		return slices.Contains(inGrafana[p.id], p)
	})
	return resolved, conflicts
}

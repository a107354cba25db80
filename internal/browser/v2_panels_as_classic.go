package browser

import (
	"maps"
	"slices"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

// A grid places a v2 dashboard's elements as the panels of a classic one.
type grid struct {
	// unplaced has the elements that no item of the layout has named yet.
	unplaced map[string]any
	err      error
}

func layoutAsPanels(v2 map[string]any) ([]any, error) {
	g := grid{unplaced: maps.Clone(jsontree.Object(v2, "elements"))}
	var panels []any
	if jsontree.Text(v2, "layout", "kind") == "RowsLayout" {
		panels = g.rows(jsontree.List(v2, "layout", "spec", "rows"))
	} else {
		panels, _ = g.items(v2["layout"], 0)
	}
	for _, name := range jsontree.Keys(g.unplaced) {
		panels = append(panels, panelAsClassic(g.unplaced[name]))
	}
	return panels, g.err
}

func (g *grid) rows(rows []any) []any {
	panels, top := []any{}, 0.0
	for _, item := range rows {
		spec := jsontree.Object(item, "spec")
		if len(jsontree.List(spec, "conditionalRendering", "spec", "items")) > 0 {
			g.err = errNotClassic
		}
		collapsed := spec["collapse"] == true
		row := pick(spec, map[string]string{"title": "title", "repeat": "repeat.value"})
		// A row without a header holds the panels that are above the first row.
		if spec["hideHeader"] != true {
			maps.Copy(row, map[string]any{"type": "row", "collapsed": collapsed, "panels": []any{}, "gridPos": map[string]any{"x": 0.0, "y": top, "w": 24.0, "h": 1.0}})
			panels, top = append(panels, row), top+1
		}
		if inside, bottom := g.items(spec["layout"], top); collapsed && spec["hideHeader"] != true {
			row["panels"] = inside
		} else {
			panels, top = append(panels, inside...), bottom
		}
	}
	return panels
}

// items returns the panels of a grid that starts at top, and where the grid ends.
func (g *grid) items(layout any, top float64) (panels []any, bottom float64) {
	if jsontree.Text(layout, "kind") != "GridLayout" {
		g.err = errNotClassic
	}
	panels, bottom = []any{}, top
	for _, item := range jsontree.List(layout, "spec", "items") {
		spec, name := jsontree.Object(item, "spec"), jsontree.Text(item, "spec", "element", "name")
		y, _ := jsontree.Number(spec["y"])
		height, _ := jsontree.Number(spec["height"])
		panel := panelAsClassic(g.unplaced[name])
		maps.Copy(panel, pick(spec, map[string]string{
			"gridPos.x": "x", "gridPos.w": "width", "gridPos.h": "height", "repeat": "repeat.value", "repeatDirection": "repeat.direction", "maxPerRow": "repeat.maxPerRow",
		}))
		delete(g.unplaced, name)
		panels, bottom = append(panels, jsontree.With(panel, top+y, "gridPos", "y")), max(bottom, top+y+height)
	}
	return panels, bottom
}

func panelAsClassic(element any) map[string]any {
	spec := jsontree.Object(element, "spec")
	panel := pick(spec, map[string]string{
		"id": "id", "title": "title", "description": "description", "links": "links", "transparent": "transparent", "libraryPanel": "libraryPanel",
		"options": "vizConfig.spec.options", "fieldConfig": "vizConfig.spec.fieldConfig",
	})
	if spec["libraryPanel"] != nil {
		return panel
	}
	maps.Copy(panel, jsontree.Object(spec, "data", "spec", "queryOptions"))
	panel["type"] = pluginOf(spec)
	if transformations := jsontree.List(spec, "data", "spec", "transformations"); len(transformations) > 0 {
		panel["transformations"] = convertEach(transformations, func(item any) map[string]any {
			return render.Merge(pick(item, map[string]string{"id": "group"}), jsontree.Object(item, "spec"))
		})
	}
	targets := convertEach(jsontree.List(spec, "data", "spec", "queries"), queryAsClassic)
	if len(targets) == 0 {
		return panel
	}
	datasource := jsontree.Get(targets[0], "datasource")
	if slices.ContainsFunc(targets, func(target any) bool {
		other := jsontree.Get(target, "datasource")
		return !jsontree.Equal(other, datasource) && jsontree.Text(other, "uid") != "__expr__"
	}) {
		datasource = map[string]any{"type": "datasource", "uid": "-- Mixed --"}
	}
	panel["targets"] = targets
	return jsontree.With(panel, datasource, "datasource")
}

func queryAsClassic(item any) map[string]any {
	spec := jsontree.Object(item, "spec")
	target := jsontree.With(jsontree.Object(spec, "query", "spec"), datasourceOf(spec), "datasource")
	if spec["hidden"] == true {
		target["hide"] = true
	}
	return jsontree.With(target, jsontree.Get(spec, "refId"), "refId")
}

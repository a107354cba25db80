package browser

import (
	"slices"

	"hashboard.dev/hashboard/internal/jsontree"
)

// DashboardV2 works on the spec of a schema v2 dashboard.
func DashboardV2(saved, edited map[string]any) map[string]any {
	for name := range jsontree.Object(edited, "elements") {
		if before, after := jsontree.Object(saved, "elements", name, "spec"), jsontree.Object(edited, "elements", name, "spec"); before != nil && after != nil {
			edited = jsontree.With(edited, panelV2(before, after), "elements", name, "spec")
		}
	}
	edited = inList(edited, eachPair(saved["variables"], edited["variables"], variableV2), "variables")
	edited = inList(edited, annotations(jsontree.List(saved, "annotations"), jsontree.List(edited, "annotations")), "annotations")
	return jsontree.Object(withoutDefaults(saved, edited, defaultsOf("dashboard")))
}

// pluginOf returns a v2 panel's type, which v2alpha1 has as the kind and later versions as the group.
func pluginOf(panel map[string]any) string {
	if group := jsontree.Text(panel, "vizConfig", "group"); group != "" {
		return group
	}
	return jsontree.Text(panel, "vizConfig", "kind")
}

func panelV2(saved, edited map[string]any) map[string]any {
	if pluginOf(saved) != pluginOf(edited) {
		return edited
	}
	edited = restore(saved, restore(saved, edited, "vizConfig", "version"), "vizConfig", "spec", "pluginVersion")
	if after := jsontree.Object(edited, "vizConfig", "spec"); after != nil {
		edited = jsontree.With(edited, visualization(pluginOf(edited), jsontree.Object(saved, "vizConfig", "spec"), after), "vizConfig", "spec")
	}
	path := []string{"data", "spec", "queries"}
	edited = inList(edited, eachPair(jsontree.Get(saved, path...), jsontree.Get(edited, path...), func(saved, edited map[string]any) map[string]any {
		return jsontree.Object(withoutDefaults(saved, edited, map[string]any{"spec": defaultsOf("query")}))
	}), path...)
	return jsontree.Object(withoutDefaults(saved, edited, defaultsOf("panel")))
}

func variableV2(saved, edited map[string]any) map[string]any {
	kind, before, after := jsontree.Text(edited, "kind"), jsontree.Object(saved, "spec"), jsontree.Object(edited, "spec")
	if kind != jsontree.Text(saved, "kind") || before == nil || after == nil {
		return edited
	}
	return jsontree.With(edited, variable(slices.Contains([]string{"QueryVariable", "DatasourceVariable"}, kind), before, after), "spec")
}

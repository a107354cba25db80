// Package browser tells a person's edit from what Grafana's browser changes by itself whenever it saves.
//
// The browser doesn't patch a dashboard. It builds the JSON again from what it has loaded, in transformSceneToSaveModel.ts
// of Grafana's source. Each function here takes what Hashboard saved and what the browser made of it, and returns the
// latter with the browser's own changes undone. In doubt a change stays, so that no edit is lost.
package browser

import (
	"cmp"
	"slices"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

// dashboardKeys are the top-level keys that the browser writes.
var dashboardKeys = []string{
	"annotations", "description", "editable", "fiscalYearStartMonth", "graphTooltip", "links", "liveNow", "panels", "preload", "refresh",
	"rows", "tags", "templating", "time", "timepicker", "timezone", "title", "weekStart",
}

// Dashboard works on a classic dashboard.
func Dashboard(saved, edited map[string]any) map[string]any {
	if !WasMigrated(saved, edited) {
		edited = restore(saved, edited, "schemaVersion")
	}
	edited = restoreUnknown(saved, edited, dashboardKeys)
	edited = restore(saved, edited, "timepicker", "time_options")
	edited = inList(edited, panels(saved, edited), "panels")
	edited = inList(edited, eachPair(jsontree.Get(saved, "templating", "list"), jsontree.Get(edited, "templating", "list"), classicVariable), "templating", "list")
	edited = inList(edited, annotations(jsontree.List(saved, "annotations", "list"), jsontree.List(edited, "annotations", "list")), "annotations", "list")
	return jsontree.Object(withoutDefaults(saved, edited, defaultsOf("dashboard")))
}

// inList replaces a list that edited has.
func inList(edited map[string]any, list any, keys ...string) map[string]any {
	if jsontree.List(edited, keys...) == nil {
		return edited
	}
	return jsontree.With(edited, list, keys...)
}

// WasMigrated reports whether the browser has converted rows, panels or datasource names of an old schema.
// That can't be told from an edit, and the result is valid only with its new schemaVersion.
func WasMigrated(saved, edited map[string]any) bool {
	const datasourcesAreObjects = 36
	before, _ := jsontree.Number(saved["schemaVersion"])
	after, _ := jsontree.Number(edited["schemaVersion"])
	return before < datasourcesAreObjects && after > before && (len(jsontree.List(saved, "rows")) > 0 || hasOldPanels(saved))
}

func hasOldPanels(parent any) bool {
	return slices.ContainsFunc(jsontree.List(parent, "panels"), func(panel any) bool {
		return jsontree.Text(panel, "datasource") != "" || slices.Contains([]string{"graph", "singlestat"}, jsontree.Text(panel, "type")) || hasOldPanels(panel)
	})
}

// annotations leaves out Grafana's own annotation query, which the browser adds to a dashboard that lacks it, unless someone has edited that.
func annotations(saved, edited []any) any {
	if !slices.ContainsFunc(saved, isBuiltIn) {
		edited = slices.DeleteFunc(slices.Clone(edited), isUneditedBuiltIn)
	}
	return eachPair(saved, edited, func(saved, edited map[string]any) map[string]any {
		return jsontree.Object(withoutDefaults(saved, edited, render.Merge(defaultsOf("annotation"), map[string]any{"spec": defaultsOf("annotation")})))
	})
}

func isBuiltIn(annotation any) bool {
	return jsontree.Equal(jsontree.Get(annotation, "builtIn"), 1.0) || jsontree.Get(annotation, "spec", "builtIn") == true
}

// isUneditedBuiltIn looks at the fields that Grafana's form for an annotation query can change.
func isUneditedBuiltIn(annotation any) bool {
	fields := jsontree.Object(annotation)
	if jsontree.Object(annotation, "spec") != nil {
		fields = annotationAsClassic(annotation)
	}
	return isBuiltIn(annotation) && !slices.ContainsFunc([]string{"enable", "filter", "hide", "iconColor", "name", "target"}, func(key string) bool {
		return !isDefault(fields[key], jsontree.Get(defaultsOf("builtInAnnotation"), key))
	})
}

// panels returns the panels of a dashboard or of a collapsed row.
func panels(saved, edited map[string]any) any {
	before := jsontree.List(saved, "panels")
	cleaned := jsontree.List(eachPair(before, edited["panels"], Panel))
	if !isInGridOrder(cleaned) || isInGridOrder(before) {
		return cleaned
	}
	// The browser sorts panels by position as it loads them, so the order that they were saved in can stay.
	aligned := jsontree.Align(before, cleaned)
	var kept, added []any
	for i := range before {
		if j := slices.Index(aligned, i); j >= 0 {
			kept = append(kept, cleaned[j])
		}
	}
	for j, i := range aligned {
		if i == jsontree.Unmatched {
			added = append(added, cleaned[j])
		}
	}
	return append(append([]any{}, kept...), added...)
}

func isInGridOrder(panels []any) bool {
	position := func(panel any, axis string) float64 {
		number, _ := jsontree.Number(jsontree.Get(panel, "gridPos", axis))
		return number
	}
	return slices.IsSortedFunc(panels, func(a, b any) int {
		return cmp.Or(cmp.Compare(position(a, "y"), position(b, "y")), cmp.Compare(position(a, "x"), position(b, "x")))
	})
}

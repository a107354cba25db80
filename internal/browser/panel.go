package browser

import (
	"slices"

	"hashboard.dev/hashboard/internal/jsontree"
)

// The keys that the browser writes for a panel, a row, and a panel that only refers to a library panel.
var (
	panelKeys = []string{
		"cacheTimeout", "datasource", "description", "fieldConfig", "gridPos", "hideTimeOverride", "interval", "libraryPanel", "links", "maxDataPoints",
		"maxPerRow", "options", "queryCachingTTL", "repeat", "repeatDirection", "targets", "timeCompare", "timeFrom", "timeShift", "title",
		"transformations", "transparent",
	}
	rowKeys       = []string{"collapsed", "gridPos", "panels", "repeat", "title"}
	referenceKeys = []string{"gridPos", "title"}
	// withoutQueries are the types of panel that run no query, and whose datasource and targets are not saved.
	withoutQueries = []string{"text", "news", "dashlist", "alertlist", "annolist"}
)

// Panel works on a panel of a classic dashboard, or on a library panel's model.
func Panel(saved, edited map[string]any) map[string]any {
	plugin := jsontree.Text(edited, "type")
	switch {
	case saved["libraryPanel"] != nil && edited["libraryPanel"] != nil:
		edited = restoreUnknown(saved, restore(saved, edited, "type"), referenceKeys)
	case plugin != jsontree.Text(saved, "type"):
		return edited
	case plugin == "row":
		edited = inList(restoreUnknown(saved, edited, rowKeys), panels(saved, edited), "panels")
	case slices.Contains(withoutQueries, plugin):
		edited = restoreUnknown(saved, restore(saved, restore(saved, edited, "datasource"), "targets"), panelKeys)
	default:
		edited = restoreUnknown(saved, queries(saved, edited), panelKeys)
	}
	if saved["id"] == nil {
		edited = restore(saved, edited, "id")
	}
	if edited["repeat"] == nil && saved["repeat"] == nil {
		edited = restore(saved, restore(saved, edited, "repeatDirection"), "maxPerRow")
	}
	return visualization(plugin, saved, restore(saved, edited, "pluginVersion"))
}

// visualization works on the object that has a panel's options and fieldConfig.
func visualization(plugin string, saved, edited map[string]any) map[string]any {
	// The first threshold has no value. Releases write that as null, as 0 or not at all.
	path := []string{"fieldConfig", "defaults", "thresholds", "steps"}
	if steps := slices.Clone(jsontree.List(edited, path...)); len(steps) > 0 && isBaseStep(steps[0]) {
		first := map[string]any{}
		if before := jsontree.List(saved, path...); len(before) > 0 {
			first = jsontree.Object(before[0])
		}
		if isBaseStep(first) {
			steps[0] = restore(first, jsontree.Object(steps[0]), "value")
			edited = jsontree.With(edited, steps, path...)
		}
	}
	return jsontree.Object(withoutDefaults(saved, edited, panelDefaults(plugin)))
}

func isBaseStep(step any) bool {
	object := jsontree.Object(step)
	return object != nil && (object["value"] == nil || jsontree.Equal(object["value"], 0.0))
}

// queries undoes the copying of a datasource between a panel and its queries, and the naming of queries.
func queries(saved, edited map[string]any) map[string]any {
	before, after := jsontree.List(saved, "targets"), jsontree.List(edited, "targets")
	if len(before) == 0 && len(after) == 1 && len(jsontree.With(jsontree.With(jsontree.Object(after[0]), jsontree.Absent, "refId"), jsontree.Absent, "datasource")) == 0 {
		return restore(saved, edited, "targets")
	}
	shared := edited["datasource"]
	if saved["datasource"] == nil && len(before) > 0 && jsontree.Equal(shared, jsontree.Get(before[0], "datasource")) {
		edited = restore(saved, edited, "datasource")
	}
	return inList(edited, eachPair(before, after, func(saved, edited map[string]any) map[string]any {
		if saved["datasource"] == nil && jsontree.Equal(edited["datasource"], shared) {
			edited = restore(saved, edited, "datasource")
		}
		if saved["refId"] == nil && len(after) == 1 {
			edited = restore(saved, edited, "refId")
		}
		return jsontree.Object(withoutDefaults(saved, edited, defaultsOf("query")))
	}), "targets")
}

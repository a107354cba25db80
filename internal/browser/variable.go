package browser

import (
	"slices"

	"hashboard.dev/hashboard/internal/jsontree"
)

// variableKeys are the keys that the browser writes for a variable.
var variableKeys = []string{
	"allValue", "allowCustomValue", "auto", "auto_count", "auto_min", "baseFilters", "current", "datasource", "defaultKeys", "definition",
	"description", "filters", "hide", "includeAll", "label", "multi", "options", "query", "regex", "regexApplyTo", "skipUrlSync", "sort",
	"staticOptions", "staticOptionsOrder", "valuesFormat",
}

func classicVariable(saved, edited map[string]any) map[string]any {
	kind := jsontree.Text(edited, "type")
	if kind != jsontree.Text(saved, "type") {
		return edited
	}
	if !slices.Contains([]string{"query", "adhoc", "groupby"}, kind) {
		edited = restore(saved, edited, "datasource") // the other types have no use for one
	}
	return variable(kind == "query" || kind == "datasource", saved, restoreUnknown(saved, edited, variableKeys))
}

// variable keeps another selected value, because the browser saves that only for someone who
// ticks "Update default variable values". fetched means that the options come from a datasource.
func variable(fetched bool, saved, edited map[string]any) map[string]any {
	before, after := jsontree.Get(saved, "current", "value"), jsontree.Get(edited, "current", "value")
	sameSelection := jsontree.Equal(asList(before), asList(after)) && jsontree.Object(edited, "current") != nil
	// A variable with no default gets whatever was selected as the dashboard loaded.
	noDefault := isDefault(jsontree.Get(saved, "current"), map[string]any{"selected": false})
	if sameSelection || noDefault {
		edited = restore(saved, edited, "current")
	}
	if fetched || (sameSelection || noDefault) && jsontree.Equal(saved["query"], edited["query"]) {
		edited = restore(saved, edited, "options")
	}
	return jsontree.Object(withoutDefaults(saved, edited, defaultsOf("variable")))
}

func asList(value any) []any {
	if list := jsontree.List(value); list != nil {
		return list
	}
	return []any{value}
}

package browser

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/jsontree"
)

// From Grafana 13 the browser may save a classic dashboard in schema v2. Grafana's conversion back rewrites the whole
// dashboard, so the functions here convert both sides of the edit, and only their difference reaches the classic dashboard.

var errNotClassic = errors.New("the edit uses tabs, an auto grid, rows within rows or rules for showing a panel, which the classic schema lacks")

// ClassicEdit returns a classic dashboard with an edit that was made in schema v2. savedV2 is Grafana's conversion of saved.
func ClassicEdit(saved, savedV2, editedV2 map[string]any) (map[string]any, error) {
	before, beforeErr := asClassic(savedV2)
	after, err := asClassic(editedV2)
	if err = errors.Join(beforeErr, err); err != nil {
		return nil, errNotClassic
	}
	if !jsontree.Equal(savedV2["layout"], editedV2["layout"]) {
		// Positions are counted anew from each row, so they must not be mixed with those that were saved.
		before["panels"] = withoutPositions(jsontree.List(before, "panels"))
	}
	edited := jsontree.Merge(before, saved, after, func(c jsontree.Conflict) any {
		if c.Path[len(c.Path)-1].Key == "panels" && c.Ours != jsontree.Absent {
			err = errors.New("the edit reorders panels that the source doesn't list in the order of the grid")
		}
		return c.Theirs
	})
	return edited, err
}

func withoutPositions(panels []any) []any {
	stripped := make([]any, len(panels))
	for i, item := range panels {
		panel := jsontree.With(jsontree.Object(item), jsontree.Absent, "gridPos")
		stripped[i] = inList(panel, withoutPositions(jsontree.List(panel, "panels")), "panels")
	}
	return stripped
}

// The classic schema has the index in these lists, where v2 has the name.
var (
	cursorSyncs = []string{"Off", "Crosshair", "Tooltip"}
	enums       = map[string][]string{
		"hide":    {"dontHide", "hideLabel", "hideVariable", "inControlsMenu"},
		"refresh": {"never", "onDashboardLoad", "onTimeRangeChanged"},
		"sort": {
			"disabled", "alphabeticalAsc", "alphabeticalDesc", "numericalAsc", "numericalDesc",
			"alphabeticalCaseInsensitiveAsc", "alphabeticalCaseInsensitiveDesc", "naturalAsc", "naturalDesc",
		},
	}
)

func asClassic(v2 map[string]any) (classic map[string]any, err error) {
	classic = pick(v2, map[string]string{
		"title": "title", "description": "description", "tags": "tags", "links": "links", "editable": "editable", "liveNow": "liveNow", "preload": "preload",
		"time.from": "timeSettings.from", "time.to": "timeSettings.to", "timezone": "timeSettings.timezone", "refresh": "timeSettings.autoRefresh",
		"weekStart": "timeSettings.weekStart", "fiscalYearStartMonth": "timeSettings.fiscalYearStartMonth",
		"timepicker.refresh_intervals": "timeSettings.autoRefreshIntervals", "timepicker.hidden": "timeSettings.hideTimepicker",
		"timepicker.nowDelay": "timeSettings.nowDelay", "timepicker.quick_ranges": "timeSettings.quickRanges",
	})
	classic["graphTooltip"] = float64(max(0, slices.Index(cursorSyncs, jsontree.Text(v2, "cursorSync"))))
	classic["templating"] = map[string]any{"list": convertEach(jsontree.List(v2, "variables"), variableAsClassic)}
	classic["annotations"] = map[string]any{"list": convertEach(jsontree.List(v2, "annotations"), annotationAsClassic)}
	classic["panels"], err = layoutAsPanels(v2)
	return classic, err
}

// pick builds an object from the fields that another has. Both the keys and the values of fields are paths.
func pick(from any, fields map[string]string) map[string]any {
	picked := map[string]any{}
	for to, at := range fields {
		if value := jsontree.Get(from, strings.Split(at, ".")...); value != nil {
			picked = jsontree.With(picked, value, strings.Split(to, ".")...)
		}
	}
	return picked
}

func convertEach(items []any, convert func(any) map[string]any) []any {
	converted := make([]any, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// datasourceOf returns the datasource of a query, a variable or an annotation, or Absent. v2alpha1 has it in the classic form.
func datasourceOf(spec any) any {
	if jsontree.Text(spec, "query", "datasource", "name") == "" {
		return jsontree.Get(spec, "datasource")
	}
	return pick(spec, map[string]string{"type": "query.group", "uid": "query.datasource.name"})
}

func variableAsClassic(item any) map[string]any {
	spec := jsontree.Object(item, "spec")
	variable := jsontree.With(spec, datasourceOf(spec), "datasource")
	variable["type"] = strings.ToLower(strings.TrimSuffix(jsontree.Text(item, "kind"), "Variable"))
	for key, names := range enums {
		if i := slices.Index(names, jsontree.Text(spec, key)); i >= 0 {
			variable[key] = float64(i)
		}
	}
	switch variable["type"] {
	case "text":
		variable["type"] = "textbox"
	case "datasource":
		variable["query"] = spec["pluginId"]
		delete(variable, "pluginId")
	case "query":
		if variable["query"] = jsontree.Object(spec, "query", "spec"); jsontree.Text(variable, "query", "__legacyStringValue") != "" {
			variable["query"] = jsontree.Text(variable, "query", "__legacyStringValue")
		}
	case "adhoc", "groupby":
		if jsontree.Text(item, "datasource", "name") != "" {
			variable["datasource"] = pick(item, map[string]string{"type": "group", "uid": "datasource.name"})
		}
	}
	return variable
}

func annotationAsClassic(item any) map[string]any {
	spec := jsontree.Object(item, "spec")
	annotation := pick(spec, map[string]string{
		"name": "name", "enable": "enable", "hide": "hide", "iconColor": "iconColor", "filter": "filter", "mappings": "mappings", "target": "query.spec",
	})
	maps.Copy(annotation, jsontree.Object(spec, "legacyOptions"))
	if spec["builtIn"] == true {
		annotation["builtIn"] = 1.0
	}
	return jsontree.With(annotation, datasourceOf(spec), "datasource")
}

package lint

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// value is a part of a dashboard's JSON, and the keys and indexes that lead to it. A value of the wrong type counts as absent.
type value struct {
	json any
	path []string
}

func (v value) at(keys ...string) value {
	for _, key := range keys {
		object, _ := v.json.(map[string]any)
		v = value{object[key], append(slices.Clip(v.path), key)}
	}
	return v
}

func (v value) text() string {
	text, _ := v.json.(string)
	return text
}

// items yields the items of a list, or the fields of an object.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		list, _ := v.json.([]any)
		for i, item := range list {
			if !yield(value{item, append(slices.Clip(v.path), strconv.Itoa(i))}) {
				return
			}
		}
		object, _ := v.json.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if !yield(v.at(key)) {
				return
			}
		}
	}
}

// use is a value, and the panel, variable or annotation that has it.
type use struct {
	value
	by string
}

// outline has what the checks need from a dashboard of either schema. It leaves out the fields that Grafana keeps and doesn't
// use, such as a row's datasource. Published dashboards have many of those, and a mistake in one does no harm.
type outline struct {
	variables sets.Set[string]
	panelIDs  []use
	// datasources has names and uids.
	datasources []use
	// variableNames has the fields that name a variable without a dollar sign, such as repeat.
	variableNames []use
	// queries are in PromQL or LogQL, where a dollar sign seldom means anything but a variable. In texts, it often does.
	queries, texts []use
}

// panelsWithoutQueries are the types of panel that never ask a datasource.
var panelsWithoutQueries = []string{"row", "text", "dashlist", "alertlist", "annolist", "news", "welcome", "gettingstarted", "pluginlist"}

func outlineOf(tree map[string]any, v2 bool) outline {
	o, root := outline{variables: sets.New[string]()}, value{json: tree}
	if v2 {
		o.addV2(root)
	} else {
		o.addClassic(root)
	}
	return o
}

// describe names a part for a message, by the first of the fields that is set.
func describe(noun string, fields ...value) string {
	for _, field := range fields {
		if text := field.text(); text != "" {
			return fmt.Sprintf("%s %.60q", noun, text)
		}
	}
	return "an unnamed " + noun
}

func (o *outline) addClassic(root value) {
	for variable := range root.at("templating", "list").items() {
		by := describe("variable", variable.at("name"))
		o.variables.Insert(variable.at("name").text())
		if slices.Contains([]string{"query", "adhoc", "groupby"}, variable.at("type").text()) {
			o.addDatasource(variable.at("datasource"), by)
			o.addVariableQuery(by, variable.at("query"), variable.at("query", "query"))
		}
	}
	for annotation := range root.at("annotations", "list").items() {
		by := describe("annotation", annotation.at("name"))
		o.addDatasource(annotation.at("datasource"), by)
		o.addQuery(annotation, by)
	}
	o.addClassicPanels(root)
	if root.at("panels").json == nil {
		for row := range root.at("rows").items() { // before schema version 16
			o.variableNames = append(o.variableNames, use{row.at("repeat"), describe("row", row.at("title"))})
			o.addClassicPanels(row)
		}
	}
}

func (o *outline) addClassicPanels(parent value) {
	for panel := range parent.at("panels").items() {
		if panel.at("repeatPanelId").json != nil {
			continue // a saved copy of a repeated panel, which Grafana drops
		}
		by, kind := describe("panel", panel.at("title")), panel.at("type").text()
		o.panelIDs = append(o.panelIDs, use{panel.at("id"), by})
		if panel.at("libraryPanel").json != nil {
			continue // the library's model replaces the other fields
		}
		o.texts, o.variableNames = append(o.texts, use{panel.at("title"), by}), append(o.variableNames, use{panel.at("repeat"), by})
		if kind == "row" && panel.at("collapsed").json == true {
			o.addClassicPanels(panel)
		}
		if slices.Contains(panelsWithoutQueries, kind) {
			continue
		}
		own := o.addDatasource(panel.at("datasource"), by)
		for target := range panel.at("targets").items() {
			if target.at("hide").json == true {
				continue
			}
			if own == "" || own == mixedDatasource { // otherwise the panel's datasource replaces the query's
				o.addDatasource(target.at("datasource"), by)
			}
			o.addQuery(target, by)
		}
	}
}

func (o *outline) addV2(root value) {
	o.addV2Variables(root)
	for annotation := range root.at("annotations").items() {
		o.addV2Query(annotation.at("spec"), describe("annotation", annotation.at("spec", "name")))
	}
	for element := range root.at("elements").items() {
		panel := element.at("spec")
		by := describe("panel", panel.at("title"), value{json: element.path[len(element.path)-1]})
		o.panelIDs, o.texts = append(o.panelIDs, use{panel.at("id"), by}), append(o.texts, use{panel.at("title"), by})
		if slices.Contains(panelsWithoutQueries, cmp.Or(panel.at("vizConfig", "group").text(), panel.at("vizConfig", "kind").text())) {
			continue
		}
		for query := range panel.at("data", "spec", "queries").items() {
			if query.at("spec", "hidden").json != true {
				o.addV2Query(query.at("spec"), by)
			}
		}
	}
	o.addV2Layout(root.at("layout"))
}

// addV2Variables takes the spec of a dashboard, a row or a tab.
func (o *outline) addV2Variables(spec value) {
	for variable := range spec.at("variables").items() {
		by := describe("variable", variable.at("spec", "name"))
		o.variables.Insert(variable.at("spec", "name").text())
		o.addDatasource(variable.at("datasource"), by)
		o.addV2Query(variable.at("spec"), by)
		query := variable.at("spec", "query", "spec")
		o.addVariableQuery(by, query.at("query"), query.at("__legacyStringValue"))
	}
}

// addV2Query takes the datasource from beside the query, as v2alpha1 has it, or from inside.
func (o *outline) addV2Query(spec value, by string) {
	o.addDatasource(spec.at("datasource"), by)
	o.addDatasource(spec.at("query", "datasource"), by)
	o.addQuery(spec.at("query", "spec"), by)
}

// addV2Layout visits all that is below a layout, because rows, tabs and grids nest in any order.
func (o *outline) addV2Layout(part value) {
	if spec := part.at("spec"); spec.json != nil {
		by := describe("part of the layout", spec.at("title"), spec.at("element", "name"))
		o.addV2Variables(spec)
		o.texts, o.variableNames = append(o.texts, use{spec.at("title"), by}), append(o.variableNames, use{spec.at("repeat", "value"), by})
		if part.at("kind").text() == "ConditionalRenderingVariable" {
			o.variableNames = append(o.variableNames, use{spec.at("variable"), "a rule for showing or hiding"})
		}
	}
	for item := range part.items() {
		o.addV2Layout(item)
	}
}

// addDatasource takes a name, or an object with a uid, which schema v2 calls a name. It returns that text.
func (o *outline) addDatasource(ref value, by string) string {
	for _, field := range []value{ref, ref.at("uid"), ref.at("name")} {
		if field.text() != "" {
			o.datasources = append(o.datasources, use{field, by})
			return field.text()
		}
	}
	return ""
}

func (o *outline) addQuery(query value, by string) {
	o.queries, o.texts = append(o.queries, use{query.at("expr"), by}), append(o.texts, use{query.at("rawSql"), by})
}

// addVariableQuery knows a query for Prometheus or Loki by its function, since the type of its datasource may not be written down.
func (o *outline) addVariableQuery(by string, candidates ...value) {
	for _, query := range candidates {
		if function, _, _ := strings.Cut(strings.TrimSpace(query.text()), "("); function == "label_values" || function == "query_result" {
			o.queries = append(o.queries, use{query, by})
		}
	}
}

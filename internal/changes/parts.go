package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A part is a panel, row, tab or variable, in either schema.
type part struct {
	kind, id, title string
	// parent is the row or tab that contains the part, or nil.
	parent   *part
	position any
	fields   map[string]any
	// order is a panel's place in a v2 layout, from 1, and columns is the width of the automatic grid that it is in.
	order, columns int
}

// outline is a dashboard split into its parts and the remaining fields.
type outline struct {
	parts []*part
	// variables holds the names of the variables, in order.
	variables []string
	rest      map[string]any
	// placed counts the panels that addLayout has met, and columns is that of the last automatic grid.
	placed, columns int
}

func object(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}

// fieldsOf returns an object's fields, unwrapping the {kind, spec} form that schema v2 uses.
func fieldsOf(value any) map[string]any {
	if spec := object(object(value)["spec"]); spec != nil {
		return spec
	}
	return object(value)
}

// text returns the value of the first of keys that is set.
func text(fields map[string]any, keys ...string) string {
	for _, key := range keys {
		if value := fields[key]; value != nil && value != "" {
			return fmt.Sprint(value)
		}
	}
	return ""
}

// number returns a field as a whole number, or otherwise if it is not a number of a plausible size.
func number(fields map[string]any, key string, otherwise int) int {
	if value, ok := fields[key].(float64); ok && value >= 0 && value < 1e6 {
		return int(value)
	}
	return otherwise
}

// take removes a list of objects from fields and returns copies of them. A value of any other type is left in fields.
func take(fields map[string]any, key string) (taken []map[string]any) {
	items, isList := fields[key].([]any)
	if !isList || slices.ContainsFunc(items, func(item any) bool { return !isObject(item) }) {
		return nil
	}
	delete(fields, key)
	for _, item := range items {
		taken = append(taken, maps.Clone(object(item)))
	}
	return taken
}

func titleOf(panel map[string]any) string {
	return cmp.Or(text(panel, "title"), text(object(panel["libraryPanel"]), "name"))
}

func (o *outline) add(p *part) *part {
	o.parts = append(o.parts, p)
	return p
}

func (o *outline) addVariable(fields map[string]any) {
	name := text(fields, "name")
	o.variables = append(o.variables, name)
	o.add(&part{kind: "variable", title: name, fields: fields})
}

func outlineClassic(dashboard map[string]any) (o outline) {
	o.rest = maps.Clone(dashboard)
	o.addPanels(take(o.rest, "panels"), nil)
	for _, row := range take(o.rest, "rows") { // before schema version 16
		o.addPanels(take(row, "panels"), o.add(&part{kind: "row", title: titleOf(row), fields: row}))
	}
	if templating := maps.Clone(object(o.rest["templating"])); templating != nil {
		for _, variable := range take(templating, "list") {
			o.addVariable(variable)
		}
		if o.rest["templating"] = templating; len(templating) == 0 {
			delete(o.rest, "templating")
		}
	}
	return o
}

// addPanels adds classic panels and rows. A collapsed row contains its panels, while an open row is followed by them.
func (o *outline) addPanels(panels []map[string]any, row *part) {
	for _, panel := range panels {
		p := o.add(&part{kind: "panel", id: text(panel, "id"), title: titleOf(panel), parent: row, position: panel["gridPos"], fields: panel})
		if delete(panel, "gridPos"); panel["type"] == "row" {
			p.kind, p.parent, row = "row", nil, p
			o.addPanels(take(panel, "panels"), p)
		}
	}
}

func outlineV2(dashboard map[string]any) (o outline) {
	o.rest = maps.Clone(dashboard)
	unwrapped := func(value any) map[string]any {
		fields := map[string]any{"kind": object(value)["kind"]}
		maps.Copy(fields, fieldsOf(value))
		return fields
	}
	elements, panels := object(o.rest["elements"]), map[string]*part{}
	for _, name := range slices.Sorted(maps.Keys(elements)) {
		fields := unwrapped(elements[name])
		panels[name] = o.add(&part{kind: "panel", id: name, title: titleOf(fields), fields: fields})
	}
	delete(o.rest, "elements")
	o.rest["layout"] = o.addLayout(o.rest["layout"], nil, panels)
	for _, variable := range take(o.rest, "variables") {
		o.addVariable(unwrapped(variable))
	}
	return o
}

var containers = map[string]string{"RowsLayoutRow": "row", "GridLayoutRow": "row", "TabsLayoutTab": "tab"}

// addLayout sets each panel's position and container, and returns the layout without its panels, rows and tabs.
func (o *outline) addLayout(node any, parent *part, panels map[string]*part) any {
	switch node := node.(type) {
	case []any:
		left := []any{}
		for _, item := range node {
			if item = o.addLayout(item, parent, panels); item != nil {
				left = append(left, item)
			}
		}
		return left
	case map[string]any:
		spec := maps.Clone(object(node["spec"]))
		if panel := panels[text(object(spec["element"]), "name")]; panel != nil {
			delete(spec, "element")
			o.placed++
			panel.parent, panel.position, panel.order, panel.columns = parent, spec, o.placed, o.columns
			return nil
		}
		if node["kind"] == "AutoGridLayout" {
			o.columns = number(spec, "maxColumnCount", 3)
		}
		if kind := containers[text(node, "kind")]; kind != "" {
			container := o.add(&part{kind: kind, title: text(spec, "title"), parent: parent})
			container.fields = object(o.addLayout(spec, container, panels))
			return nil
		}
		left := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(node)) {
			left[key] = o.addLayout(node[key], parent, panels)
		}
		return left
	}
	return node
}

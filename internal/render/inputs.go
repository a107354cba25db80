package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// Input is a datasource that each Grafana has to supply.
type Input struct {
	Name string
	// PluginID is empty for an input that only a mapping declares.
	PluginID string
	// MappedTo is a datasource's name or uid, or empty to choose by PluginID.
	MappedTo string
}

// expressions is the uid, name and plugin of the datasource for server-side expressions.
const expressions = "__expr__"

// An inputPlan says what becomes of each name. Those it lacks are left to Grafana's variables.
type inputPlan struct {
	// fixed are the same on every Grafana; open have to wait for one.
	fixed map[string]string
	open  map[string]Input
	// unset are constants with no value, by their position in __inputs.
	unset map[string]int
}

func (f form) planInputs(mappings map[string]string) inputPlan {
	plan := inputPlan{fixed: map[string]string{}, open: map[string]Input{}, unset: map[string]int{}}
	supplied, constants, plugins := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, fields := range f.templateVariables() {
		supplied[textAt(fields, "name")] = true
	}
	for i, input := range jsonlist.Objects(f.tree["__inputs"]) {
		name, plugin := textAt(input, "name"), textAt(input, "pluginId")
		value, hasValue := scalarText(input["value"])
		constants[name], plugins[name] = input["type"] == "constant", plugin
		switch {
		case name == "" || mappings[name] != "":
		case plugin == expressions || name == expressions:
			plan.fixed[name] = expressions
		case constants[name] && hasValue:
			plan.fixed[name] = value
		case supplied[name]:
		case constants[name]:
			plan.unset[name] = i + 1
		default:
			plan.open[name] = Input{Name: name, PluginID: plugin}
		}
	}
	for name, target := range mappings {
		switch {
		case target == "":
		case constants[name] || target == expressions || strings.HasPrefix(target, "$"):
			plan.fixed[name] = target
		default:
			plan.open[name] = Input{Name: name, PluginID: plugins[name], MappedTo: target}
		}
	}
	return plan
}

func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}

// fill writes the fixed inputs into trees, and returns the open ones that they use.
func (p inputPlan) fill(trees []any, b *budget) ([]Input, error) {
	if len(p.fixed)+len(p.open)+len(p.unset) == 0 {
		return nil, nil
	}
	used := map[string]Input{}
	firstUnset := 0
	s := substitution{budget: b, lookup: func(name string, _ place) (string, bool) {
		value, fixed := p.fixed[name]
		if input, open := p.open[name]; open && !fixed {
			used[name] = input
		} else if position := p.unset[name]; position > 0 && (firstUnset == 0 || position < firstUnset) {
			firstUnset = position
		}
		return value, fixed
	}}
	s.in(trees, place{})
	if s.err != nil {
		return nil, s.err
	} else if firstUnset > 0 {
		return nil, fmt.Errorf(`constant %d of "__inputs" is used but has no "value"; give it one in spec.datasources`, firstUnset)
	}
	return slices.SortedFunc(maps.Values(used), func(a, b Input) int { return cmp.Compare(a.Name, b.Name) }), nil
}

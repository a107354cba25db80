package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// Input is a datasource that a dashboard refers to as ${Name}, and that each Grafana has to supply.
type Input struct {
	Name string
	// PluginID is empty for an input that spec.datasources maps and __inputs doesn't declare.
	PluginID string
	// MappedTo is a datasource's name or uid, or empty to choose by PluginID.
	MappedTo string
}

// expressionsUID is the uid, name and plugin of the datasource for server-side expressions.
const expressionsUID = "__expr__"

// An inputPlan says what replaces each ${NAME}. A name that it lacks is left for Grafana's template variables.
type inputPlan struct {
	// fixed has the values that are the same on every Grafana, and unbound the datasources that Bind fills in later.
	fixed   map[string]string
	unbound map[string]Input
	// unset has the position in __inputs, from 1, of each constant that has no value.
	unset map[string]int
}

func (u unwrapped) planInputs(mappings map[string]string) inputPlan {
	plan := inputPlan{fixed: map[string]string{}, unbound: map[string]Input{}, unset: map[string]int{}}
	supplied, constants, plugins := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, fields := range u.templateVariables() {
		supplied[textAt(fields, "name")] = true
	}
	for i, input := range jsonlist.Objects(u.tree["__inputs"]) {
		name, plugin := textAt(input, "name"), textAt(input, "pluginId")
		value, hasValue := scalarText(input["value"])
		constants[name], plugins[name] = input["type"] == "constant", plugin
		switch {
		case name == "" || mappings[name] != "":
		case plugin == expressionsUID || name == expressionsUID:
			plan.fixed[name] = expressionsUID
		case constants[name] && hasValue:
			plan.fixed[name] = value
		case supplied[name]:
		case constants[name]:
			plan.unset[name] = i + 1
		default:
			plan.unbound[name] = Input{Name: name, PluginID: plugin}
		}
	}
	for name, target := range mappings {
		switch {
		case target == "":
		case constants[name] || target == expressionsUID || strings.HasPrefix(target, "$"):
			plan.fixed[name] = target
		default:
			plan.unbound[name] = Input{Name: name, PluginID: plugins[name], MappedTo: target}
		}
	}
	return plan
}

func scalarText(value any) (string, bool) {
	switch value.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(value), true
	}
	return "", false
}

// fill writes the fixed values into trees, and returns the unbound inputs that the trees use.
func (p inputPlan) fill(trees []any, b *budget) ([]Input, error) {
	if len(p.fixed)+len(p.unbound)+len(p.unset) == 0 {
		return nil, nil
	}
	used := map[string]Input{}
	firstUnset := 0
	s := substitution{budget: b, lookup: func(name string, _ fieldKey) (string, bool) {
		value, fixed := p.fixed[name]
		if input, unbound := p.unbound[name]; unbound && !fixed {
			used[name] = input
		} else if position := p.unset[name]; position > 0 && (firstUnset == 0 || position < firstUnset) {
			firstUnset = position
		}
		return value, fixed
	}}
	s.replace(trees, fieldKey{})
	if s.err != nil {
		return nil, s.err
	} else if firstUnset > 0 {
		return nil, fmt.Errorf(`constant %d of "__inputs" is used but has no "value"; give it one in spec.datasources`, firstUnset)
	}
	return slices.SortedFunc(maps.Values(used), func(a, b Input) int { return cmp.Compare(a.Name, b.Name) }), nil
}

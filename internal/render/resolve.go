package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Datasource is a datasource that exists in a Grafana.
type Datasource struct {
	UID, Name, Type string
	IsDefault       bool
}

// Bindings are the datasources of one Grafana, by the name of the input they fill.
type Bindings map[string]Datasource

// renamedPlugins maps the ids in older exports to those that Grafana reports now.
var renamedPlugins = map[string]string{
	"postgres": "grafana-postgresql-datasource",
	"testdata": "grafana-testdata-datasource",
}

// maxChoices keeps an error short enough for a condition's message.
const maxChoices = 20

// Resolve chooses a datasource for each input, or reports the first that has none.
func Resolve(inputs []Input, available []Datasource) (Bindings, error) {
	available = slices.SortedFunc(slices.Values(available), func(a, b Datasource) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	bindings := make(Bindings, len(inputs))
	for _, input := range inputs {
		chosen, err := input.resolve(available)
		if err != nil {
			return nil, fmt.Errorf("input %.100q %w", input.Name, err)
		}
		bindings[input.Name] = chosen
	}
	return bindings, nil
}

func (in Input) resolve(available []Datasource) (Datasource, error) {
	if in.MappedTo != "" {
		// The type of a mapped datasource is not checked, because many plugins answer the same queries.
		i := slices.IndexFunc(available, func(d Datasource) bool { return d.Name == in.MappedTo })
		if i < 0 {
			i = slices.IndexFunc(available, func(d Datasource) bool { return d.UID == in.MappedTo })
		}
		if i < 0 {
			return Datasource{}, fmt.Errorf("is mapped to %q, which is no datasource's name or uid; %s", in.MappedTo, choices(available))
		}
		return available[i], nil
	}

	fitting := slices.DeleteFunc(slices.Clone(available), func(d Datasource) bool { return !in.Accepts(d) })
	if i := slices.IndexFunc(fitting, func(d Datasource) bool { return d.IsDefault }); i >= 0 {
		return fitting[i], nil
	}
	switch len(fitting) {
	case 0:
		return Datasource{}, fmt.Errorf("needs a datasource of type %.100q; add one, or map another in spec.datasources; %s", in.PluginID, choices(available))
	case 1:
		return fitting[0], nil
	}
	return Datasource{}, fmt.Errorf("fits several datasources and none is the default; map one in spec.datasources; %s", choices(fitting))
}

// Accepts reports whether a datasource is of the type that the input asks for.
func (in Input) Accepts(d Datasource) bool {
	return in.PluginID == "" || cmp.Or(renamedPlugins[d.Type], d.Type) == cmp.Or(renamedPlugins[in.PluginID], in.PluginID)
}

func choices(datasources []Datasource) string {
	if len(datasources) == 0 {
		return "this Grafana has no datasources"
	}
	var listed []string
	for _, d := range datasources[:min(len(datasources), maxChoices)] {
		listed = append(listed, fmt.Sprintf("%q (%s, uid %s)", d.Name, d.Type, d.UID))
	}
	if more := len(datasources) - maxChoices; more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return "the choices are " + strings.Join(listed, ", ")
}

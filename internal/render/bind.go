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

// Bind fills in the inputs with one Grafana's datasources. The result has no Inputs, and d is unchanged.
func (d Dashboard) Bind(bindings Bindings) (Dashboard, error) {
	if len(d.Inputs) == 0 {
		return d, nil
	}
	needed := make(Bindings, len(d.Inputs))
	for _, input := range d.Inputs {
		datasource, ok := bindings[input.Name]
		if !ok {
			return Dashboard{}, fmt.Errorf("input %.100q has no datasource", input.Name)
		}
		needed[input.Name] = datasource
	}

	var lock largeInputLock
	defer lock.release()
	read, written := lock.newBudget(), lock.newBudget()
	s := substitution{budget: lock.newBudget(), lookup: func(name string, at fieldKey) (string, bool) {
		datasource, ok := needed[name]
		if at.takesUID() {
			return datasource.UID, ok
		}
		return datasource.Name, ok
	}}
	bind := func(canonical []byte) ([]byte, error) {
		if err := read.spendBytes(len(canonical)); err != nil {
			return nil, err
		}
		tree, err := parseJSONObject(canonical, read)
		if err != nil {
			return nil, err
		}
		if s.replace(tree, fieldKey{}); s.err != nil {
			return nil, s.err
		}
		return encode(tree, written)
	}

	var err error
	d.Inputs, d.Panels = nil, slices.Clone(d.Panels)
	d.JSON, err = bind(d.JSON)
	for i := 0; err == nil && i < len(d.Panels); i++ {
		d.Panels[i].Model, err = bind(d.Panels[i].Model)
	}
	if err != nil {
		return Dashboard{}, fmt.Errorf("filling in datasources: %w", err)
	}
	s.budget = lock.newBudget() // the title has already been counted as part of the JSON
	d.Title = strings.TrimSpace(s.replaceInText(d.Title, fieldKey{key: "title"}))
	return d, nil
}

// takesUID reports whether a reference under this key stands for a datasource's uid and not its name.
func (k fieldKey) takesUID() bool {
	switch k.key {
	case "name": // schema v2 calls the uid a name
		return k.parent == "datasource"
	case "value": // a datasource variable has the uid in "value" and the name in "text"
		return k.parent == "current" || k.parent == "options"
	}
	return k.key == "uid" || strings.HasSuffix(k.key, "Uid") || strings.HasSuffix(k.key, "UID") || strings.HasSuffix(k.key, "_uid")
}

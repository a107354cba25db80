package render

import (
	"fmt"
	"slices"
	"strings"
)

// Bind fills in the inputs for one Grafana. The result has no Inputs, and d is unchanged.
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

	var t turn
	defer t.end()
	read, written := t.budget(), t.budget()
	s := substitution{budget: t.budget(), lookup: func(name string, at place) (string, bool) {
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
		if s.in(tree, place{}); s.err != nil {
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
	s.budget = t.budget() // the title was charged with the JSON
	d.Title = strings.TrimSpace(s.inText(d.Title, place{key: "title"}))
	return d, nil
}

func (p place) takesUID() bool {
	switch p.key {
	case "name": // schema v2 calls the uid a name
		return p.parent == "datasource"
	case "value": // of a datasource variable, whose text is the name
		return p.parent == "current" || p.parent == "options"
	}
	return p.key == "uid" || strings.HasSuffix(p.key, "Uid") || strings.HasSuffix(p.key, "UID") || strings.HasSuffix(p.key, "_uid")
}

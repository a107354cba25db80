package render

import (
	"fmt"
	"slices"
	"strings"
)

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
func (p fieldKey) takesUID() bool {
	switch p.key {
	case "name": // schema v2 calls the uid a name
		return p.parent == "datasource"
	case "value": // a datasource variable has the uid in "value" and the name in "text"
		return p.parent == "current" || p.parent == "options"
	}
	return p.key == "uid" || strings.HasSuffix(p.key, "Uid") || strings.HasSuffix(p.key, "UID") || strings.HasSuffix(p.key, "_uid")
}

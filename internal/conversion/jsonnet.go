package conversion

import (
	"fmt"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/jsonnet"
)

// convertVariables leaves the variables that the old operator would have given to a Jsonnet program.
func (c *converter) convertVariables() {
	if blank(c.spec["jsonnet"]) && c.spec["jsonnetLib"] == nil {
		c.dropNeedless("envs", "only Jsonnet reads it")
		c.dropNeedless("envFrom", "only Jsonnet reads it")
		return
	}
	for i, variable := range children(c.spec, "envs") {
		switch {
		case len(child(variable, "valueFrom")) == 0:
			delete(variable, "valueFrom") // the old operator wrote an empty one into each variable
		case !blank(variable["value"]):
			delete(variable, "valueFrom")
			c.noteNeedless(fmt.Sprintf("spec.envs[%d].valueFrom", i), "value takes precedence")
		}
	}
}

// declareLibrariesV4 names the ConfigMaps that a program imports from. v4 had each in a directory of the ConfigMap's name.
func (c *converter) declareLibrariesV4() {
	var names []string
	for programs := []string{text(c.spec, "jsonnet")}; len(programs) > 0; programs = programs[1:] {
		for _, imported := range jsonnet.Imports([]byte(programs[0])) {
			name, _, inDirectory := strings.Cut(strings.TrimPrefix(imported, "../"), "/")
			if !inDirectory || name == "." || strings.HasPrefix(name, "grafonnet") || slices.Contains(names, name) {
				continue
			}
			names = append(names, name)
			add(c.spec, "jsonnetLibraries", tree{"configMapRef": tree{"name": name}, "prefix": name})
			for _, configMap := range c.all.find("v1", "ConfigMap", func(o *Object) bool { return o.name() == name }) {
				data := child(configMap.value, "data")
				for _, key := range keys(data) {
					program, _ := data[key].(string)
					programs = append(programs, program)
				}
			}
		}
	}
	if len(names) > 0 {
		c.note("spec.jsonnetLibraries names the ConfigMaps that its Jsonnet imports (%s); they must be in its own namespace, and any that they import in turn must be listed too",
			strings.Join(names, ", "))
	}
}

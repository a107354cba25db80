package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensions.JSONSchemaProps

const preamble = `<!-- Generated from the CRDs by "make generate". Edit the comments in api/ instead. -->

# API reference

Every kind is namespaced, and ` + "`kubectl explain hbd.spec`" + ` prints the same descriptions. A field is optional unless it is marked. In a path, ` + "`[]`" + ` stands for each item of a list.

`

// page is the reference as it is being written.
type page struct {
	strings.Builder
	// expanded holds the objects whose fields are already listed, so that later uses can link to them.
	expanded []expansion
}

type expansion struct {
	fields     map[string]schema
	kind, path string
	anchor     string
}

func reference(crds []apiextensions.CustomResourceDefinition) string {
	var p page
	p.WriteString(preamble + "| Kind | Short name | API version |\n|---|---|---|\n")
	for _, crd := range crds {
		names := crd.Spec.Names
		fmt.Fprintf(&p, "| [%s](#%s) | `%s` | `%s/%s` |\n", names.Kind, names.Singular, strings.Join(names.ShortNames, ", "), crd.Spec.Group, crd.Spec.Versions[0].Name)
	}
	for _, crd := range crds {
		kind, root := crd.Spec.Names.Kind, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		fmt.Fprintf(&p, "\n## %s\n\n%s\n", kind, describe(root))
		for _, part := range []string{"spec", "status"} {
			fmt.Fprintf(&p, "\n### %s %s\n\n%s\n\n| Field | Type | Description |\n|---|---|---|\n", kind, part, describe(root.Properties[part]))
			p.rows(expansion{kind: kind, anchor: strings.ToLower(kind) + "-" + part}, root.Properties[part])
		}
	}
	return p.String()
}

// rows writes a table row for each field of an object, followed by the rows of its nested fields.
func (p *page) rows(at expansion, object schema) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field, below := object.Properties[name], at
		if isSelector(object) && (name == "matchLabels" || name == "matchExpressions") {
			fmt.Fprintf(p, "| `%s` | %s | As in a %s. |\n", at.path+name, containerOf(field), labelSelector)
			continue
		}
		item := field
		below.path += name
		if field.Items != nil {
			item, below.path = *field.Items.Schema, below.path+"[]"
		}
		below.fields = item.Properties

		typeName, expand := p.typeOf(item)
		if field.Items != nil {
			typeName = "list of " + typeName
		}
		if slices.Contains(object.Required, name) {
			typeName += ", **required**"
		}
		text := describe(field)
		if field.Items != nil && len(limits(item)) > 0 {
			text += " Each item: " + strings.Join(limits(item), " ")
		}
		fmt.Fprintf(p, "| `%s` | %s | %s |\n", at.path+name, typeName, strings.ReplaceAll(text, "|", `\|`))
		if expand {
			p.expanded = append(p.expanded, below)
			below.path += "."
			p.rows(below, item)
		}
	}
}

// typeOf returns the name of a type, and whether its fields should be listed here.
func (p *page) typeOf(s schema) (name string, expand bool) {
	if name := kubernetesType(s); name != "" {
		return name, false
	}
	switch {
	case s.XIntOrString:
		return "integer or string", false
	case s.Format == "date-time":
		return "time", false
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		name, _ = p.typeOf(*s.AdditionalProperties.Schema)
		return "map of " + name, false
	case s.Type == "":
		return "any", false
	case len(s.Properties) == 0:
		return s.Type, false
	}
	// An object with one or two fields is listed again, because that is easier to read than a link.
	if i := slices.IndexFunc(p.expanded, func(e expansion) bool { return reflect.DeepEqual(e.fields, s.Properties) }); i >= 0 && len(s.Properties) > 2 {
		first := p.expanded[i]
		return fmt.Sprintf("[%s's `%s`](#%s)", first.kind, strings.TrimSuffix(first.path, "[]"), first.anchor), false
	}
	return "object", true
}

func containerOf(s schema) string {
	if s.Items != nil {
		return "list"
	}
	return "map"
}

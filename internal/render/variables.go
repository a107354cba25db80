package render

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// Variable is the default of one template variable.
type Variable struct{ Name, Value string }

// allValue is how Grafana stores the choice "All".
const allValue = "$__all"

// templateVariables yields each variable's type, as classic JSON names it, and its fields.
func (u unwrapped) templateVariables() iter.Seq2[string, map[string]any] {
	return func(yield func(string, map[string]any) bool) {
		list := objectAt(u.tree, "templating")["list"]
		if u.v2 {
			list = u.tree["variables"]
		}
		for _, fields := range jsonlist.Objects(list) {
			kind := textAt(fields, "type")
			if u.v2 {
				kind, fields = strings.ToLower(strings.TrimSuffix(textAt(fields, "kind"), "Variable")), objectAt(fields, "spec")
			}
			if kind == "text" {
				kind = "textbox"
			}
			if fields != nil && !yield(kind, fields) {
				return
			}
		}
	}
}

// setVariables ignores names that the dashboard lacks, since one list may serve many dashboards.
func (u unwrapped) setVariables(variables []Variable) error {
	wanted := make(map[string]string, len(variables))
	for _, variable := range variables {
		wanted[variable.Name] = variable.Value
	}
	for kind, fields := range u.templateVariables() {
		name := textAt(fields, "name")
		value, ok := wanted[name]
		if !ok {
			continue
		}
		delete(wanted, name)
		switch {
		case kind == "adhoc":
			return fmt.Errorf("%q holds ad hoc filters, not a value; set its filters with a patch", name)
		case kind == "switch" && u.v2:
			fields["current"] = value
		case kind == "constant" || kind == "textbox":
			fields["query"], fields["current"] = value, map[string]any{"text": value, "value": value}
			if !u.v2 {
				fields["options"] = []any{selectedOption(value, value)}
			}
		default:
			selectOption(kind, fields, value)
		}
	}
	return nil
}

// selectOption sets the value of a variable that offers a list of options.
func selectOption(kind string, fields map[string]any, value string) {
	label := ""
	switch query, hasQuery := fields["query"].(string); {
	case value == allValue || value == "All" && fields["includeAll"] == true:
		label, value = "All", allValue
	case kind == "interval" && strings.EqualFold(value, "auto") && fields["auto"] == true:
		label, value = "auto", autoOption(fields)
	case hasQuery && (kind == "custom" || kind == "interval") && fields["valuesFormat"] != "json":
		// Grafana rebuilds the options from the query, and drops a selected value that isn't among them.
		var listed bool
		if label, listed = labelIn(query, value); !listed && value != "" {
			fields["query"] = strings.TrimPrefix(query+","+strings.ReplaceAll(value, ",", `\,`), ",")
		}
	}

	listed := false
	for _, option := range jsonlist.Objects(fields["options"]) {
		chosen := option["value"] == value
		if option["selected"] = chosen; chosen {
			listed, label = true, cmp.Or(label, textAt(option, "text"))
		}
	}
	label = cmp.Or(label, value)
	if options, _ := fields["options"].([]any); !listed && len(options) > 0 {
		fields["options"] = append(options, selectedOption(label, value))
	}

	fields["current"] = map[string]any{"text": label, "value": value}
	if fields["multi"] == true || kind == "groupby" {
		fields["current"] = map[string]any{"text": []any{label}, "value": []any{value}}
	}
}

// The value of an interval variable's option "auto" is autoPrefix and the variable's name. Newer versions of Grafana write
// $__auto, but all versions read this form, in both schemas.
const autoPrefix = "$__auto_interval_"

// autoOption returns the value of an interval variable's option "auto", and writes that value into the variable's options.
func autoOption(fields map[string]any) string {
	value := autoPrefix + textAt(fields, "name")
	for _, option := range jsonlist.Objects(fields["options"]) {
		if listed := textAt(option, "value"); listed == "$__auto" || strings.HasPrefix(listed, autoPrefix) {
			option["value"] = value
		}
	}
	return value
}

func selectedOption(label, value string) map[string]any {
	return map[string]any{"selected": true, "text": label, "value": value}
}

// labelIn looks for value in a query such as `a, Label : b, c\,d`.
func labelIn(query, value string) (string, bool) {
	for item := range strings.SplitSeq(strings.ReplaceAll(query, `\,`, "\x00"), ",") {
		item = strings.ReplaceAll(item, "\x00", ",")
		label, own, labelled := strings.Cut(item, " : ")
		if !labelled {
			own = item
		}
		if strings.TrimSpace(own) == value {
			return strings.TrimSpace(label), true
		}
	}
	return "", false
}

package pull

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

// partNouns says what the entries of a list or object are, by the keys that lead to it.
var partNouns = map[string]string{"panels": "panel", "elements": "panel", "templating.list": "variable", "variables": "variable", "rules": "rule"}

// describe names a place, such as `panel "Orders": targets[A].expr`. In content from a Secret it gives no titles or names.
func (r revision) describe(at jsontree.Path) string {
	part, field := "", ""
	for _, step := range at {
		name := cmp.Or(step.Key, strconv.Itoa(step.Index))
		if !r.resource.MadeFromSecret() {
			name = cmp.Or(nameOf(step.Value), name)
		}
		switch {
		case partNouns[field] != "":
			part, field = fmt.Sprintf("%s %q", partNouns[field], name), ""
		case step.InList:
			field += "[" + printable(name) + "]"
		default:
			field = strings.TrimPrefix(field+"."+printable(step.Key), ".")
		}
	}
	if part == "" || field == "" {
		return part + field
	}
	return part + ": " + field
}

func nameOf(item any) string {
	for _, fields := range []any{item, jsontree.Get(item, "spec")} {
		if name := cmp.Or(jsontree.Text(fields, "title"), jsontree.Text(fields, "refId"), jsontree.Text(fields, "name")); name != "" {
			return name
		}
	}
	return ""
}

// printable escapes line breaks and a terminal's control characters.
func printable(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// listChanges compares two trees by panel and variable, or by rule.
func listChanges(before, after map[string]any) []changes.Change {
	before, after = withFloats(before), withFloats(after)
	old, rules := jsontree.List(before, "rules"), jsontree.List(after, "rules")
	if rules == nil {
		return changes.Dashboard(before, after, render.IsV2Spec(after))
	}
	found := changes.Fields(jsontree.With(before, jsontree.Absent, "rules"), jsontree.With(after, jsontree.Absent, "rules"))
	aligned := jsontree.Align(old, rules)
	for j, i := range aligned {
		within := []changes.Change{{Type: changes.Added}}
		if i != jsontree.Unmatched {
			within = changes.Fields(jsontree.Object(old[i]), jsontree.Object(rules[j]))
		}
		found = append(found, changes.In("rule", nameOf(rules[j]), within)...)
	}
	for i, rule := range old {
		if !slices.Contains(aligned, i) {
			found = append(found, changes.Change{Type: changes.Removed, Part: "rule", Name: nameOf(rule)})
		}
	}
	return found
}

// withFloats decodes a tree's numbers as package changes expects them.
func withFloats(tree map[string]any) (decoded map[string]any) {
	encoded, _ := render.Canonical(tree) // it was decoded from JSON
	_ = json.Unmarshal(encoded, &decoded)
	return decoded
}

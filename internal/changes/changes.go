// Package changes describes how two versions of a dashboard differ, by panel and by variable. It does no I/O.
package changes

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// The types of change.
const (
	Added   = "added"
	Removed = "removed"
	Changed = "changed"
	Moved   = "moved"
)

// Change is one difference.
type Change struct {
	Type string `json:"type"`
	// Part is panel, row, tab, variable, library panel, rule, route or integration, and Name identifies it. Both are empty for a top-level field.
	Part string `json:"part,omitempty"`
	Name string `json:"name,omitempty"`
	// Field is a path such as targets[A].expr, and empty where the whole part is added or removed.
	Field string `json:"field,omitempty"`
	Old   any    `json:"old,omitempty"`
	New   any    `json:"new,omitempty"`
}

// Fields compares two JSON objects.
func Fields(prev, next map[string]any) []Change { return compare("", prev, next) }

// In sets the Part and Name of each change.
func In(part, name string, changes []Change) []Change {
	for i := range changes {
		changes[i].Part, changes[i].Name = part, name
	}
	return changes
}

func compare(path string, prev, next any) []Change {
	if reflect.DeepEqual(prev, next) {
		return nil
	}
	switch prev := prev.(type) {
	case map[string]any:
		if next, ok := next.(map[string]any); ok {
			return compareKeyed(prev, next, func(key string) string { return fieldOf(path, key) })
		}
	case []any:
		if next, ok := next.([]any); ok && (slices.ContainsFunc(prev, isObject) || slices.ContainsFunc(next, isObject)) {
			return compareLists(path, prev, next)
		}
	}
	return []Change{{Type: Changed, Field: path, Old: prev, New: next}}
}

func isObject(value any) bool { return object(value) != nil }

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func fieldOf(path, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return itemOf(path, key)
	case path == "":
		return key
	}
	return path + "." + key
}

func itemOf(path, key string) string {
	if plainKey.MatchString(key) {
		return path + "[" + key + "]"
	}
	return fmt.Sprintf("%s[%q]", path, key)
}

func compareKeyed(prev, next map[string]any, pathOf func(key string) string) (changes []Change) {
	for _, key := range sets.List(sets.KeySet(prev).Union(sets.KeySet(next))) {
		before, had := prev[key]
		switch after, has := next[key]; {
		case !had:
			changes = append(changes, Change{Type: Added, Field: pathOf(key), New: after})
		case !has:
			changes = append(changes, Change{Type: Removed, Field: pathOf(key), Old: before})
		default:
			changes = append(changes, compare(pathOf(key), before, after)...)
		}
	}
	return changes
}

// compareLists matches items by name, or else skips the common end of the lists, so that one inserted or removed
// item does not show as a change to all later items.
func compareLists(path string, prev, next []any) (changes []Change) {
	before, oldOrder := named(prev)
	if after, newOrder := named(next); before != nil && after != nil {
		changes = compareKeyed(before, after, func(name string) string { return itemOf(path, name) })
		return append(changes, Reordered(path, oldOrder, newOrder)...)
	}

	for len(prev) > 0 && len(next) > 0 && reflect.DeepEqual(prev[len(prev)-1], next[len(next)-1]) {
		prev, next = prev[:len(prev)-1], next[:len(next)-1]
	}
	for i := range max(len(prev), len(next)) {
		switch item := fmt.Sprintf("%s[%d]", path, i); {
		case i >= len(prev):
			changes = append(changes, Change{Type: Added, Field: item, New: next[i]})
		case i >= len(next):
			changes = append(changes, Change{Type: Removed, Field: item, Old: prev[i]})
		default:
			changes = append(changes, compare(item, prev[i], next[i])...)
		}
	}
	return changes
}

// named indexes items by name. It returns nil unless every item has a unique name, as queries and annotations do.
func named(items []any) (byName map[string]any, order []string) {
	byName = map[string]any{}
	for _, item := range items {
		name := text(fieldsOf(item), "refId", "name")
		if name == "" || byName[name] != nil {
			return nil, nil
		}
		byName[name], order = item, append(order, name)
	}
	return byName, order
}

// Reordered reports a move if the names that both lists have are in a different order.
func Reordered(path string, prev, next []string) []Change {
	common := func(names, other []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(other, name) })
	}
	if slices.Equal(common(prev, next), common(next, prev)) {
		return nil
	}
	return []Change{{Type: Moved, Field: path, Old: prev, New: next}}
}

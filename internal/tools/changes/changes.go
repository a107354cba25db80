// Package changes says how two versions of a dashboard differ, by panel and by variable. It is pure.
package changes

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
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
	// Part is panel, row, tab, variable or library panel, and Name says which. Both are empty for the object itself.
	Part string `json:"part,omitempty"`
	Name string `json:"name,omitempty"`
	// Field is a path such as targets[A].expr, and empty where the whole part is added or removed.
	Field string `json:"field,omitempty"`
	Old   any    `json:"old,omitempty"`
	New   any    `json:"new,omitempty"`
}

// Fields compares two JSON objects.
func Fields(was, will map[string]any) []Change { return compare("", was, will) }

// In says which part the changes are in.
func In(part, name string, changes []Change) []Change {
	for i := range changes {
		changes[i].Part, changes[i].Name = part, name
	}
	return changes
}

func compare(path string, was, will any) []Change {
	if reflect.DeepEqual(was, will) {
		return nil
	}
	switch was := was.(type) {
	case map[string]any:
		if will, ok := will.(map[string]any); ok {
			return compareKeyed(was, will, func(key string) string { return fieldOf(path, key) })
		}
	case []any:
		if will, ok := will.([]any); ok && (slices.ContainsFunc(was, isObject) || slices.ContainsFunc(will, isObject)) {
			return compareLists(path, was, will)
		}
	}
	return []Change{{Type: Changed, Field: path, Old: was, New: will}}
}

func isObject(value any) bool { return object(value) != nil }

var plainKey = regexp.MustCompile(`^[\w-]+$`)

func fieldOf(path, key string) string {
	if path == "" && plainKey.MatchString(key) {
		return key
	} else if plainKey.MatchString(key) {
		return path + "." + key
	}
	return itemOf(path, key)
}

func itemOf(path, key string) string {
	if plainKey.MatchString(key) {
		return path + "[" + key + "]"
	}
	return fmt.Sprintf("%s[%q]", path, key)
}

func compareKeyed(was, will map[string]any, pathOf func(key string) string) (changes []Change) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(will))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		before, had := was[key]
		switch after, has := will[key]; {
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

// compareLists keeps one item that is put in or taken out from showing as a change to all that follow.
func compareLists(path string, was, will []any) (changes []Change) {
	before, oldOrder := named(was)
	if after, newOrder := named(will); before != nil && after != nil {
		changes = compareKeyed(before, after, func(name string) string { return itemOf(path, name) })
		return append(changes, reordered(path, oldOrder, newOrder)...)
	}

	for len(was) > 0 && len(will) > 0 && reflect.DeepEqual(was[len(was)-1], will[len(will)-1]) {
		was, will = was[:len(was)-1], will[:len(will)-1]
	}
	for i := range max(len(was), len(will)) {
		switch item := fmt.Sprintf("%s[%d]", path, i); {
		case i >= len(was):
			changes = append(changes, Change{Type: Added, Field: item, New: will[i]})
		case i >= len(will):
			changes = append(changes, Change{Type: Removed, Field: item, Old: was[i]})
		default:
			changes = append(changes, compare(item, was[i], will[i])...)
		}
	}
	return changes
}

// named returns nil unless each item has a name of its own, as queries and annotations do.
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

// reordered looks only at the names that both lists have.
func reordered(path string, was, will []string) []Change {
	kept := func(names, other []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(other, name) })
	}
	if slices.Equal(kept(was, will), kept(will, was)) {
		return nil
	}
	return []Change{{Type: Moved, Field: path, Old: was, New: will}}
}

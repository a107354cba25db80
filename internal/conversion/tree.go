package conversion

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// tree is a JSON object. The functions here take paths with dots.
type tree = map[string]any

func get(t tree, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(t, strings.Split(path, ".")...) // a wrong type along the path counts as absent
	return value
}

func text(t tree, path string) string {
	s, _ := get(t, path).(string)
	return s
}

func child(t tree, path string) tree {
	found, _ := get(t, path).(tree)
	return found
}

func list(t tree, path string) []any {
	found, _ := get(t, path).([]any)
	return found
}

// children returns the objects in a list.
func children(t tree, path string) []tree { return jsonlist.Objects(get(t, path)) }

// named returns the object of this name in a list, or nil.
func named(t tree, path, name string) tree { return jsonlist.Named(get(t, path), name) }

func blank(value any) bool { return value == nil || value == "" }

// set stores a value and creates any missing objects along the path. It does nothing if the value is blank.
func set(t tree, path string, value any) {
	key, rest, deeper := strings.Cut(path, ".")
	switch {
	case blank(value):
	case !deeper:
		t[key] = value
	default:
		if child(t, key) == nil {
			t[key] = tree{}
		}
		set(child(t, key), rest, value)
	}
}

func add(t tree, path string, items ...any) {
	if len(items) > 0 {
		set(t, path, append(list(t, path), items...))
	}
}

// take removes a field and returns its value. Parent objects that become empty are removed too.
func take(t tree, path string) any {
	key, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		defer delete(t, key)
		return t[key]
	}
	inner := child(t, key)
	filled, value := len(inner) > 0, take(inner, rest)
	if filled && len(inner) == 0 {
		delete(t, key)
	}
	return value
}

// takeNamed removes the object of this name from a list.
func takeNamed(t tree, path, name string) tree {
	found := named(t, path, name)
	if found != nil {
		items, _ := take(t, path).([]any)
		add(t, path, slices.DeleteFunc(items, func(item any) bool { return equal(item, found) })...)
	}
	return found
}

// mapStrings returns a copy of a value with every string in it changed.
func mapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapStrings(item, change)
		}
		return items
	case tree:
		fields := tree{}
		for _, key := range keys(value) {
			fields[key] = mapStrings(value[key], change)
		}
		return fields
	}
	return value
}

func keys(t tree) []string { return slices.Sorted(maps.Keys(t)) }

func equal(a, b any) bool { return reflect.DeepEqual(a, b) }

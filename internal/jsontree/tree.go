// Package jsontree compares and merges decoded JSON. No function changes its arguments, and results share values with them.
package jsontree

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

type absent struct{}

// Absent stands for a key or a list item that isn't there, which differs from null.
var Absent any = absent{}

// Equal compares numbers as float64, because Grafana converts them to that type.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case json.Number, float64:
		x, _ := Number(a)
		y, ok := Number(b)
		return ok && x == y
	}
	return a == b
}

// Number returns a value's number, in either of the types that decoders use.
func Number(value any) (float64, bool) {
	if text, ok := value.(json.Number); ok {
		number, _ := text.Float64() // a number that is out of range becomes infinite
		return number, true
	}
	number, ok := value.(float64)
	return number, ok
}

// Get follows keys through objects, and returns Absent if one is missing.
func Get(value any, keys ...string) any {
	for _, key := range keys {
		object, _ := value.(map[string]any)
		var found bool
		if value, found = object[key]; !found {
			return Absent
		}
	}
	return value
}

// Object is Get for an object. It returns nil for any other value.
func Object(value any, keys ...string) map[string]any {
	object, _ := Get(value, keys...).(map[string]any)
	return object
}

// List is Get for a list. It returns nil for any other value.
func List(value any, keys ...string) []any {
	list, _ := Get(value, keys...).([]any)
	return list
}

// Text is Get for a string. It returns "" for any other value.
func Text(value any, keys ...string) string {
	text, _ := Get(value, keys...).(string)
	return text
}

// With returns a copy of object that has value at the keys, or nothing there if value is Absent.
// Without keys it returns value, which must then be an object.
func With(object map[string]any, value any, keys ...string) map[string]any {
	if len(keys) == 0 {
		return Object(value)
	}
	changed := make(map[string]any, len(object)+1)
	maps.Copy(changed, object)
	switch {
	case len(keys) > 1 && (value != Absent || Object(object, keys[0]) != nil):
		changed[keys[0]] = With(Object(object, keys[0]), value, keys[1:]...)
	case len(keys) > 1:
	case value == Absent:
		delete(changed, keys[0])
	default:
		changed[keys[0]] = value
	}
	return changed
}

// Keys returns, sorted, every key that any of the objects has.
func Keys(objects ...map[string]any) []string {
	keys := sets.New[string]()
	for _, object := range objects {
		for key := range object {
			keys.Insert(key)
		}
	}
	return sets.List(keys)
}

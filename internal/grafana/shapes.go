package grafana

import (
	"bytes"
	"maps"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"
)

// A shape reports whether a body, or a value inside one, has a certain form.
// The value is empty for a field that is absent, and may not be JSON at all.
type shape func(value jsontext.Value) bool

func anything(jsontext.Value) bool         { return true }
func present(value jsontext.Value) bool    { return len(value) > 0 }
func absent(value jsontext.Value) bool     { return len(value) == 0 }
func isText(value jsontext.Value) bool     { return value.Kind() == '"' }
func isNumber(value jsontext.Value) bool   { return value.Kind() == '0' }
func isAnObject(value jsontext.Value) bool { return value.Kind() == '{' }

func exactly(text string) shape {
	return func(value jsontext.Value) bool { return string(bytes.TrimSpace(value)) == text }
}

// matching accepts a string that matches a regular expression, in any case.
func matching(pattern string) shape {
	compiled := regexp.MustCompile("(?is)" + pattern)
	return func(value jsontext.Value) bool {
		var text string
		return json.Unmarshal(value, &text) == nil && compiled.MatchString(text)
	}
}

func not(s shape) shape {
	return func(value jsontext.Value) bool { return !s(value) }
}

func anyOf(shapes ...shape) shape {
	return func(value jsontext.Value) bool {
		return slices.ContainsFunc(shapes, func(s shape) bool { return s(value) })
	}
}

// fields names what an object must have. Its other fields don't matter.
type fields map[string]shape

func object(wanted fields) shape {
	return func(value jsontext.Value) bool {
		var found map[string]jsontext.Value
		if !isAnObject(value) || json.Unmarshal(value, &found) != nil {
			return false
		}
		for name, s := range wanted {
			if !s(found[name]) {
				return false
			}
		}
		return true
	}
}

// everyField accepts an object whose fields all have one shape, whatever their names.
func everyField(s shape) shape {
	return func(value jsontext.Value) bool {
		var found map[string]jsontext.Value
		return isAnObject(value) && json.Unmarshal(value, &found) == nil && !slices.ContainsFunc(slices.Collect(maps.Values(found)), not(s))
	}
}

// listOf checks only a list's first item that isn't null. It also accepts null, which is how Go encodes a nil slice.
func listOf(item shape) shape {
	return func(value jsontext.Value) bool {
		var items []jsontext.Value
		if json.Unmarshal(value, &items) != nil {
			return false
		}
		first := slices.IndexFunc(items, not(exactly("null")))
		return first < 0 || item(items[first])
	}
}

// withMessage accepts an object whose message matches a regular expression.
func withMessage(pattern string) shape { return object(fields{"message": matching(pattern)}) }

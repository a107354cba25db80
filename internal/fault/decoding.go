package fault

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
)

// Decoding describes an error from decoding JSON into a Go value for someone who knows only the JSON.
// It names the field below prefix, which may be empty, and the type that it needs. It quotes no value of the wrong type.
func Decoding(prefix string, err error) string {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return strings.TrimPrefix(prefix+": "+strings.TrimPrefix(err.Error(), "json: "), ": ")
	}
	field := cmp.Or(strings.Trim(prefix+"."+mismatch.Field, "."), "it")
	return field + " must be " + wantedType(mismatch.Type) + ", not " + foundType(mismatch.Value)
}

func wantedType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return wantedType(t.Elem())
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a whole number"
}

// foundType rewords the decoder's description of a value. For a number that doesn't fit, that description has the digits.
func foundType(described string) string {
	switch digits, hasDigits := strings.CutPrefix(described, "number "); {
	case hasDigits && strings.Contains(digits, "."):
		return "a fraction"
	case hasDigits:
		return "one of this size"
	}
	names := map[string]string{"string": "text", "number": "a number", "bool": "a boolean", "array": "a list", "object": "an object"}
	return cmp.Or(names[described], described)
}

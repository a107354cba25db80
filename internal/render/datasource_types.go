package render

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Withheld is shown in place of a secret of any type.
const Withheld = "(secret)"

// booleanFields are a datasource's top-level booleans. The settings omit those that are false.
var booleanFields = []string{"isDefault", "basicAuth", "withCredentials"}

// replacement converts text to the type of old, the value that it replaces at a path. Its errors quote no value.
func replacement(steps []string, old any, text string) (any, error) {
	if len(steps) == 1 && (steps[0] == "jsonData" || steps[0] == "secureJsonData") {
		return nil, errors.New("cannot replace all of it; name a key in it, such as " + steps[0] + ".token")
	}
	if len(steps) == 1 && slices.Contains(booleanFields, steps[0]) {
		if old = old == true; text == Withheld {
			return old, nil // the field can't hold text
		}
	}
	if text == Withheld {
		return text, nil
	}
	value, wanted := withTypeOf(old, text)
	if value == nil {
		return nil, errors.New("must be " + wanted + ", the type that spec.datasource has there; correct one of the two")
	}
	return value, nil
}

// withTypeOf parses text as a value of old's type. If that fails, it returns nil and a description of the type.
func withTypeOf(old any, text string) (value any, wanted string) {
	switch old.(type) {
	case json.Number:
		if number := strings.TrimSpace(text); jsonNumber.MatchString(number) {
			return json.Number(number), ""
		}
		return nil, "a number"
	case bool:
		if on, err := strconv.ParseBool(strings.TrimSpace(text)); err == nil {
			return on, ""
		}
		return nil, "true or false"
	case map[string]any:
		if object, ok := parseOrNil(text).(map[string]any); ok {
			return object, ""
		}
		return nil, "an object in JSON or YAML"
	case []any:
		if list, ok := parseOrNil(text).([]any); ok {
			return list, ""
		}
		return nil, `a list, in JSON as ["a", "b"] or in YAML with a dash on each line`
	}
	return text, ""
}

// parseOrNil returns nil for text that is neither JSON nor YAML. The parser's error is dropped, as it may quote a secret.
func parseOrNil(text string) any {
	var lock largeInputLock
	defer lock.release()
	if value, err := parseValue([]byte(text), lock.newBudget()); err == nil {
		return value
	}
	return nil
}

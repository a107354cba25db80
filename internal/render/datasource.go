package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Insertion is a value to put at one path of a datasource's or an integration's settings.
type Insertion struct {
	// Path is like secureJsonData.password, jsonData.links[0].url or jsonData['a.b'].
	Path string
	// Key names the placeholder, ${Key}.
	Key, Value string
	// Absent means that there is no value: a placeholder is removed, and a path without a placeholder is left alone.
	Absent bool
}

// Insert puts each value in place of its placeholder. Where the path has no placeholder, the value replaces what is there
// and takes its type. Values are never searched for placeholders, and no error quotes one.
func Insert(tree map[string]any, insertions []Insertion) error {
	type target struct {
		original any
		pairs    []string
	}
	targets := map[string]*target{}
	for _, insertion := range insertions {
		steps, err := parsePath(insertion.Path)
		if err != nil {
			return err
		}
		id := fmt.Sprintf("%q", steps)
		if targets[id] == nil {
			targets[id] = &target{original: valueAt(tree, steps)}
		}
		var value any
		t, placeholder := targets[id], "${"+insertion.Key+"}"
		if template, _ := t.original.(string); strings.Contains(template, placeholder) {
			// A Replacer uses the first pair that matches, so prepending lets the later insertion win.
			t.pairs = append([]string{placeholder, insertion.Value}, t.pairs...)
			value = strings.NewReplacer(t.pairs...).Replace(template)
		} else if insertion.Absent {
			continue
		} else if value, err = replacement(steps, t.original, insertion.Value); err != nil {
			return fmt.Errorf("the value for targetPath %q %w", insertion.Path, err)
		}
		if !setAt(tree, steps, value) {
			return fmt.Errorf("targetPath %q leads through something that is not an object, or past the end of a list", insertion.Path)
		}
	}
	return nil
}

var pathStep = regexp.MustCompile(`^(?:\.([^.\[\]]+)|\[(\d+)\]|\['([^']+)'\]|\["([^"]+)"\])`)

func parsePath(path string) (steps []string, err error) {
	rest := strings.TrimPrefix(strings.TrimSpace(path), "$")
	if !strings.HasPrefix(rest, ".") && !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}
	for rest != "" {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("targetPath %q is not a path such as secureJsonData.password or jsonData.links[0].url", path)
		}
		steps, rest = append(steps, cmp.Or(match[1:]...)), rest[len(match[0]):]
	}
	return steps, nil
}

func valueAt(value any, steps []string) any {
	for _, step := range steps {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

// setAt creates the objects that are missing on the way.
func setAt(tree map[string]any, steps []string, value any) bool {
	above, last := steps[:len(steps)-1], steps[len(steps)-1]
	switch parent := valueAt(tree, above).(type) {
	case nil:
		return setAt(tree, above, map[string]any{last: value})
	case map[string]any:
		parent[last] = value
		return true
	case []any:
		if i, err := strconv.Atoi(last); err == nil && i >= 0 && i < len(parent) {
			parent[i] = value
			return true
		}
	}
	return false
}

// SecretPlaceholder is shown in place of a secret of any type.
const SecretPlaceholder = "(secret)"

// booleanFields are a datasource's top-level booleans. The settings omit those that are false.
var booleanFields = []string{"isDefault", "basicAuth", "withCredentials"}

// replacement converts text to the type of old, the value that it replaces at a path. Its errors quote no value.
func replacement(steps []string, old any, text string) (any, error) {
	if len(steps) == 1 && (steps[0] == "jsonData" || steps[0] == "secureJsonData") {
		return nil, errors.New("cannot replace all of it; name a key in it, such as " + steps[0] + ".token")
	}
	if len(steps) == 1 && slices.Contains(booleanFields, steps[0]) {
		if old = old == true; text == SecretPlaceholder {
			return old, nil // the field can't hold text
		}
	}
	if text == SecretPlaceholder {
		return text, nil
	}
	value, wanted := withTypeOf(old, text)
	if value == nil {
		return nil, errors.New("must be " + wanted + ", the type that the spec has there; correct one of the two")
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

package provisioning

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Variable is the value of one $NAME.
type Variable struct {
	Value string
	// Secret keeps the value out of every spec and message.
	Secret bool
}

// reference matches an escaped dollar sign, $__env{NAME} and its like, ${NAME} and $NAME.
var reference = regexp.MustCompile(`\$\$|\$__(env|file|vault)\{([^}]*)\}|\$\{([^}]*)\}|\$([A-Za-z_]\w*)`)

// expand fills the variables in one text, and returns the names of the secret ones. field is for errors.
//
// Grafana replaces a variable that isn't set by nothing, which would send an empty password. Here that is an error.
// The exceptions are no variables at all, and stay as they are: Grafana's own, such as $__interval, and a template's, as in {{ $labels.job }}.
func (r *reader) expand(field, text string) (expanded string, secrets []string, _ error) {
	var result strings.Builder
	end := 0
	for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
		group := func(i int) string { return text[max(at[2*i], 0):max(at[2*i+1], 0)] }
		whole, provider, name := group(0), group(1), cmp.Or(group(2), group(3), group(4))
		result.WriteString(text[end:at[0]])
		end = at[1]
		if whole == "$$" {
			result.WriteByte('$')
			continue
		} else if provider == "file" || provider == "vault" {
			return "", nil, fmt.Errorf("%s has $__%s{…}, which only Grafana's own pod can read; use a variable such as ${TOKEN}", field, provider)
		}

		inTemplate := group(4) != "" && strings.LastIndex(text[:at[0]], "{{") > strings.LastIndex(text[:at[0]], "}}")
		if name == "" || provider == "" && strings.HasPrefix(name, "__") || inTemplate && slices.Contains([]string{"labels", "values", "value"}, name) {
			result.WriteString(whole)
			continue
		}
		switch variable, err := r.Lookup(name); {
		case err == nil:
			if result.WriteString(variable.Value); variable.Secret {
				secrets = append(secrets, name)
			}
		case inTemplate:
			result.WriteString(whole)
		case r.document.Secret:
			// What looks like a name may be the rest of a password.
			return "", nil, fmt.Errorf("%s has a variable that %w", field, err)
		default:
			return "", nil, fmt.Errorf("%s has $%s, which %w", field, name, err)
		}
	}
	return result.String() + text[end:], secrets, nil
}

// public fills the variables in a text that goes into a spec as it is.
func (r *reader) public(field, text string) (string, error) {
	expanded, secrets, err := r.expand(field, text)
	if len(secrets) > 0 {
		return "", fmt.Errorf("%s has $%s, and only the settings of a datasource or a contact point can take a value from a Secret", field, secrets[0])
	}
	return expanded, err
}

// text reads a public field. As in Grafana, text may be written as a number or a boolean.
func (r *reader) text(field string, value any) (string, error) {
	if _, isText := value.(string); value != nil && !isText && scalar(value) == "" {
		return "", fmt.Errorf("%s must be text; put it in quotes if it starts with { or [", field)
	}
	return r.public(field, scalar(value))
}

// boolean reads a public field. As in Grafana, a boolean may be written as text.
func (r *reader) boolean(field string, value any) (bool, error) {
	text, err := r.text(field, value)
	if err != nil {
		return false, err
	}
	on, err := strconv.ParseBool(cmp.Or(text, "false"))
	if err != nil {
		return false, fmt.Errorf("%s must be true or false", field)
	}
	return on, nil
}

// mapTexts returns a copy of value in which change has replaced every text, at any depth. Paths are written as a targetPath is.
func mapTexts(path string, value any, change func(path, text string) (string, error)) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return change(path, value)
	case []any:
		changed := make([]any, len(value))
		for i, item := range value {
			if changed[i], err = mapTexts(fmt.Sprintf("%s[%d]", path, i), item, change); err != nil {
				return nil, err
			}
		}
		return changed, nil
	case map[string]any:
		changed := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if changed[key], err = mapTexts(pathTo(path, key), value[key], change); err != nil {
				return nil, err
			}
		}
		return changed, nil
	}
	return value, nil
}

func pathTo(parent, key string) string {
	switch {
	case !strings.ContainsAny(key, ".[]$ "):
		return strings.TrimPrefix(parent+"."+key, ".")
	case strings.Contains(key, "'"):
		return parent + `["` + key + `"]`
	}
	return parent + "['" + key + "']"
}

package shared

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	plainStep = regexp.MustCompile(`^[\w-]+$`)
	notInAKey = regexp.MustCompile(`[^\w-]+`)
)

// SecretKeys are the keys of a Secret that an export refers to.
type SecretKeys map[string]bool

// For returns a new key, named after a targetPath.
func (taken SecretKeys) For(prefix, path string) string {
	base := prefix + strings.Trim(notInAKey.ReplaceAllString(path, "."), ".")
	key := base
	for n := 2; taken[key]; n++ {
		key = fmt.Sprint(base, "-", n)
	}
	taken[key] = true
	return key
}

// RemoveSecrets returns the targetPaths of the secrets within the value at path. One in a list
// leaves an empty text behind, because valuesFrom can't make a list longer.
func RemoveSecrets(value any, path string, isSecret func(path, value string) bool) (removed []string) {
	visit := func(inner any, innerPath string, remove func()) {
		if text, isText := inner.(string); isText && isSecret(innerPath, text) {
			remove()
			removed = append(removed, innerPath)
		} else {
			removed = append(removed, RemoveSecrets(inner, innerPath, isSecret)...)
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			visit(value[key], PathTo(path, key), func() { delete(value, key) })
		}
	case []any:
		for n, item := range value {
			visit(item, fmt.Sprintf("%s[%d]", path, n), func() { value[n] = "" })
		}
	}
	return removed
}

// PathTo returns the targetPath of a key in the object at parent.
func PathTo(parent, key string) string {
	switch {
	case plainStep.MatchString(key):
		return strings.TrimPrefix(parent+"."+key, ".")
	case strings.Contains(key, "'"):
		return parent + `["` + key + `"]`
	}
	return parent + "['" + key + "']"
}

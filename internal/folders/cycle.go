package folders

import "strings"

// DescribeCycle describes how a folder is its own ancestor, or returns "". parentsOf returns the resources that may be a folder's
// parent, and nameOf returns a resource's unique name.
func DescribeCycle[T any](start T, parentsOf func(T) []T, nameOf func(T) string) string {
	seen := map[string]bool{}
	var walk func(from T) []string
	walk = func(from T) []string {
		for _, parent := range parentsOf(from) {
			name := nameOf(parent)
			if name == nameOf(start) {
				return []string{nameOf(from), name}
			} else if seen[name] {
				continue
			}
			seen[name] = true
			if rest := walk(parent); rest != nil {
				return append([]string{nameOf(from)}, rest...)
			}
		}
		return nil
	}
	if names := walk(start); names != nil {
		return "the parents form a cycle: " + strings.Join(names, " → ") + "; give one of them another parent"
	}
	return ""
}

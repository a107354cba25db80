package render

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"hashboard.dev/hashboard/internal/jsonlist"
)

var (
	// wrappedWords are in every document that holdsDashboard accepts. Looking for them saves parsing the others.
	wrappedWords = regexp.MustCompile(`panels|schemaVersion|Dashboard`)

	// These two know grizzly's wrapper without parsing, and so also when it is broken.
	grizzlyVersion = regexp.MustCompile(`(?m)(?:^|")apiVersion"?\s*:\s*["']?` + regexp.QuoteMeta(grizzlyGroup))
	dashboardKind  = regexp.MustCompile(`(?m)(?:^|")kind"?\s*:\s*["']?Dashboard\b`)
)

// wrapsDashboard reports whether content has a dashboard below its top level. head is its start, as text.
// It goes by structure, since prose and other programs' settings use the same words.
func wrapsDashboard(head, content []byte) bool {
	if grizzlyVersion.Match(head) && dashboardKind.Match(head) {
		return true
	}
	if !wrappedWords.Match(head) && !wrappedWords.Match(content) {
		return false
	}
	var t turn
	defer t.end()
	b := t.budget()
	text, err := readText(content, b)
	if err != nil {
		return false
	}
	value, err := parseValue(text, b)
	return err == nil && holdsDashboard(value, b)
}

// holdsDashboard looks for a resource of the kind Dashboard, or for two fields that are
// named and typed as a dashboard's. It looks at any depth, and into strings that hold JSON.
func holdsDashboard(value any, b *budget) bool {
	var inner []any
	switch value := value.(type) {
	case map[string]any:
		panels, listed := value["panels"].([]any)
		_, versioned := value["schemaVersion"].(json.Number)
		hasPanels, titled := listed && len(jsonlist.Objects(value["panels"])) == len(panels), textAt(value, "title") != ""
		if titled && (hasPanels || versioned) || hasPanels && versioned || textAt(value, "kind") == "Dashboard" && textAt(value, "apiVersion") != "" {
			return true
		}
		inner = slices.Collect(maps.Values(value))
	case []any:
		inner = value
	case string:
		if isJSON([]byte(value)) {
			decoded, err := parseJSONValue([]byte(value), b)
			return err == nil && holdsDashboard(decoded, b)
		}
	}
	return slices.ContainsFunc(inner, func(item any) bool { return holdsDashboard(item, b) })
}

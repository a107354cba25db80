package render

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"hashboard.dev/hashboard/internal/jsonlist"
)

var (
	// wrappedWords matches every document that holdsDashboard accepts, so other documents need not be parsed.
	wrappedWords = regexp.MustCompile(`panels|schemaVersion|Dashboard`)

	// These two recognise grizzly's wrapper without parsing, and so also when it is broken.
	grizzlyVersion = regexp.MustCompile(`(?m)(?:^|")apiVersion"?\s*:\s*["']?` + regexp.QuoteMeta(grizzlyGroup))
	dashboardKind  = regexp.MustCompile(`(?m)(?:^|")kind"?\s*:\s*["']?Dashboard\b`)
)

// wrapsDashboard reports whether content has a dashboard below its top level. head is the start of content, as text. The
// structure decides, because prose and other programs' settings use the same words.
func wrapsDashboard(head, content []byte) bool {
	if grizzlyVersion.Match(head) && dashboardKind.Match(head) {
		return true
	}
	if !wrappedWords.Match(head) && !wrappedWords.Match(content) {
		return false
	}
	var lock largeInputLock
	defer lock.release()
	b := lock.newBudget()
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
